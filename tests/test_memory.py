"""A list's arrays are freed as soon as a call's result is dropped. Python's collector may not run for minutes."""

import gc

import pytest

import alias_em
from alias_em.web.browsing import Browser
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.values import Values
from alias_similarity.runtime.texts import Texts
from tests.helpers import rule

RULES = rule('word_cosine(ALL) >= 0.6 and (edit("surname") >= 0.8 or days_apart("dob") <= 1)')
OPTIONS = {"rules": RULES, "id": "id", "quiet": True}


def browse(frame, truth):
    result = alias_em.apply(frame, **OPTIONS)
    return Browser(result, result.home).clusters("a")


CALLS = {
    "learn": lambda frame, truth: alias_em.learn(frame, id="id", truth=truth, labels=25, quiet=True),
    "apply": lambda frame, truth: alias_em.apply(frame, **OPTIONS).table,
    "explain": lambda frame, truth: alias_em.explain(frame, 1, 2, **OPTIONS),
    "diff": lambda frame, truth: alias_em.diff(frame, RULES, rule('same("email")'), id="id", quiet=True),
    "merge": lambda frame, truth: alias_em.merge(alias_em.apply(frame, **OPTIONS)).table,
    "add": lambda frame, truth: alias_em.add(frame[500:], alias_em.apply(frame[:500], **OPTIONS), quiet=True),
    "audit": lambda frame, truth: alias_em.audit(frame, truth=truth, labels=5, **OPTIONS),
    "browse": browse,
}


@pytest.mark.parametrize("name", CALLS)
def test_no_reference_cycle_holds_the_list(people, name):
    CALLS[name](*people)  # compiling leaves cycles of numba's own, which hold the frames of our calls
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        CALLS[name](*people)
        gc.collect()
        assert {type(each) for each in gc.garbage} & {DistinctRows, Texts, Values} == set()
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
