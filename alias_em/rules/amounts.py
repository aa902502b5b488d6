"""Scores and their bounds in a reader's units: shares, counts, "1 in 1,000" and odds."""

import math

from alias_em.rules.score_sets import Cut, ScoreSet
from alias_engine.language.printer import format_number
from alias_engine.language.rules import Operator
from alias_similarity.similarity import Plain

RARITY_UNITS = ("1 in", "odds")
_BOUNDS: dict[Operator, str] = {">=": "at least", ">": "over", "<=": "at most", "<": "under", "==": "exactly"}
# A higher rarity is a smaller share of the rows.
_RARITY_BOUNDS: dict[Operator, str] = {">=": "at most", ">": "fewer than", "<=": "at least", "<": "more than"}
_LARGE = {12: "trillion", 9: "billion", 6: "million"}


def amount(unit: str, score: float) -> str:
    """A `score` in a `unit` of `Plain`.

    >>> amount("%", 0.8), amount("day", 1), amount("1 in", 10), amount("odds", 21)
    ('80%', '1 day', '1 in 1,000', '2.1 million to 1')
    """
    match unit:
        case "%":
            return f"{format_number(round(score * 100, 7))}%"
        case "1 in":
            return f"1 in {_times(score)}"
        case "odds":
            return f"{_times(score)} to 1" if score >= 0 else f"1 to {_times(-score)}"
    return f"{format_number(score)} {unit}{'s' * (score != 1)}" if unit else format_number(score)


def bound(unit: str, operator: Operator, score: float) -> str:
    """A bound on a `score`, as in "at least 80%" or "fewer than 1 in 1,000"."""
    words = _BOUNDS | _RARITY_BOUNDS if unit == "1 in" else _BOUNDS
    return f"{words[operator]} {amount(unit, score)}"


def span_words(plain: Plain, span: tuple[Cut, Cut], every: ScoreSet) -> tuple[str, str]:
    """The text of `plain` that says a `span` of scores, and the amount to put in it. `every` are the possible ones."""
    (low, is_over), (high, is_reached) = span
    if low == high:
        return (plain.levels[low], "") if low in plain.levels else (plain.scale, bound(plain.unit, "==", low))
    from_start, to_end = span[0] == every.cuts[0], span[1] == every.cuts[-1]
    if plain.above_zero and span[0] == (0, True) and to_end:
        return plain.above_zero, ""
    bounds = [] if from_start else [bound(plain.unit, ">" if is_over else ">=", low)]
    bounds += [] if to_end else [bound(plain.unit, "<=" if is_reached else "<", high)]
    return (from_start and plain.from_zero) or plain.scale, " but ".join(bounds) or "any amount"


def _times(bits: float) -> str:
    """2 to the power of `bits`, to two figures."""
    if (digits := bits * math.log10(2)) >= max(_LARGE) + 3:
        return f"10^{digits:.0f}"
    number = float(f"{2**bits:.2g}")
    for power, name in _LARGE.items():
        if number >= 10**power:
            return f"{number / 10**power:g} {name}"
    return f"{number:,g}"
