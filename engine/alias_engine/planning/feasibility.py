"""Refuses a rule that needs too many comparisons, and offers `candidates` that would not."""

import itertools

from alias_engine.language.printer import format_condition
from alias_engine.language.rules import RuleSet
from alias_engine.planning.planner import GroupIndex, refine, whole_list
from alias_engine.planning.requirements import Alike
from alias_similarity.errors import AliasError
from alias_similarity.fields import Column, Derived, Field
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.records import Records
from alias_similarity.similarity import Call

MOST_COMPARISONS = 2_000_000_000
MOST_BRUTE_FORCE = 20_000_000_000
_OFFERED, _TRIED, _PAIRS_PER_RECORD = 3, 12, 20


class TooSlowError(AliasError):
    """The rules are sound, but would need too many comparisons on this list."""


def check_brute_force(index: GroupIndex) -> None:
    """Stop if the index of the whole list has too many pairs to test."""
    if index.groups.pairs > MOST_BRUTE_FORCE:
        raise TooSlowError(
            f"--brute-force would test {index.groups.pairs:,} pairs, and its limit is {MOST_BRUTE_FORCE:,}. "
            "Leave it out, or use it on a part of the list."
        )


def check_feasible(indexes: list[GroupIndex], rules: RuleSet, records: Records) -> None:
    """Stop if the indexes hold too many pairs, naming the worst and a remedy."""
    if sum(index.groups.pairs for index in indexes) <= MOST_COMPARISONS:
        return
    worst = max(indexes, key=lambda index: index.groups.pairs)
    keys = " and ".join(format_condition(key.as_condition()) for key in worst.keys)
    cause = f"its best index is {keys}" if keys else "no index serves it"
    offer = ", ".join(map(str, _affordable_keys(rules, records))) or 'same("a", "b")'
    fix = {
        "always": "Give that condition an equality, such as same(...), as it needs no candidate.",
        "candidates": f"Replace that key with narrower ones, such as {offer}, or run `learn` on this list.",
    }.get(worst.rule, f"Add a line such as candidates = [{offer}], or let `learn` write one.")
    raise TooSlowError(
        f"{rules.origin}, {worst.rule}: this rule needs {worst.groups.pairs:,} comparisons, as {cause}. "
        f"The limit is {MOST_COMPARISONS:,} in all. {fix}"
    )


def _affordable_keys(rules: RuleSet, records: Records) -> list[Call]:
    """Equalities on the columns that the rules compare, or else on any, that keep few pairs."""
    columns = [Column(name) for name in dict.fromkeys([*rules.columns(), *records.schema.kinds])]
    named = columns[: len(rules.columns()) or 3]
    choices: list[tuple[Field, ...]] = [(column,) for column in named]
    choices += [*itertools.combinations(named, 2), *((Derived("prefix", column, 8),) for column in named)]
    choices += itertools.product(named, columns[len(named) :])
    keys = (Call(BUILT_INS["same"], fields) for fields in choices[:_TRIED])
    everyone, most = whole_list("", records), min(_PAIRS_PER_RECORD * len(records), MOST_COMPARISONS / _OFFERED)
    affordable = (key for key in keys if 0 < refine(everyone, (Alike(key, 1),), records).groups.pairs <= most)
    return list(itertools.islice(affordable, _OFFERED))
