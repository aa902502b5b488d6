"""Calls in a process that has loaded the package, on frames that are in memory."""

from functools import partial
from typing import Any

import pandas as pd
import polars as pl

import alias_em
from alias_similarity.functions import BUILT_INS
from benchmarks.interfaces import Timings, seconds
from benchmarks.lists import Listing
from benchmarks.own_functions import by_python

COLUMNS = {"difference": "paid", "relative_difference": "paid", "days_apart": "born", "km_apart": "place"}
COLUMNS |= {"range_overlap": "years", "nickname": "name", "name_likeness": "name", "jaro_winkler": "name"}
ONE_FUNCTION = """format = 1
candidates = [shared_by("name") <= 30, shared_by("phone") <= 30]
if (same("phone") or same("name")) and TEST:
    duplicate()
else:
    distinct()
"""


def timings(listing: Listing) -> Timings:
    frames = {
        "pandas": pd.read_csv(listing.files[0], dtype=str, keep_default_na=False),
        "Polars": pl.read_csv(listing.files[0], infer_schema=False),
    }
    for library, frame in frames.items():
        for name, taken in _calls(frame, listing):
            yield f"`{name}`, {library}", taken, None
    for similarity in [*BUILT_INS.values(), by_python]:
        field = "ALL" if similarity.arity == "columns" else f'"{COLUMNS.get(similarity.name, "address")}"'
        rules = ONE_FUNCTION.replace("TEST", f"{similarity.name}({field}) {'<=' if similarity.distance else '>='} 0.9")
        work = partial(alias_em.apply, frames["Polars"], rules=rules, id="id", functions=[by_python], quiet=True)
        yield f"a rule on `{similarity.name}`", seconds(work), None


def _calls(frame: Any, listing: Listing) -> list[tuple[str, float]]:
    options, cut = {"project": listing.folder / "project", "quiet": True}, len(frame) - len(frame) // 100
    result, before = alias_em.apply(frame, **options), alias_em.apply(frame[:cut], **options)
    sides = frame[::2], frame[1::2]
    calls = {
        "learn": lambda: alias_em.learn(frame, id="id", truth=listing.truth, quiet=True),
        "apply": lambda: alias_em.apply(frame, **options).table,
        "explain": lambda: alias_em.explain(frame, 1, 2, **options),
        "plan": lambda: alias_em.plan(frame, **options),
        "diff": lambda: alias_em.diff(frame, result.rules, **options),
        "evaluate": lambda: alias_em.evaluate(result.table, listing.truth, id="id"),
        "apply, a link": lambda: alias_em.apply(*sides, project=listing.folder / "linked", quiet=True).table,
        "merge": lambda: alias_em.merge(result).table,
        "add": lambda: alias_em.add(frame[cut:], before, quiet=True).table,
        "audit": lambda: alias_em.audit(result, truth=listing.truth, quiet=True),
    }
    return [(name, seconds(call)) for name, call in calls.items()]
