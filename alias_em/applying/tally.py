"""A sum for one pair, line by line: the two values, what they earn and why, and the total."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from alias_em.rules.amounts import bound
from alias_em.rules.points_wording import few_rows, score_state, signed
from alias_em.rules.wording import Kinds, measure_words, sentence, subject_words
from alias_em.terminal.records import shown
from alias_engine.language.printer import format_number
from alias_engine.language.rules import Comparison, Points, Sum, Term
from alias_engine.matching.batch import Batch
from alias_similarity.fields import columns_of

_WIDEST_VALUE = 24
_DECIMALS = 3  # of a weighted term; points are in tenths


@dataclass(frozen=True)
class Line:
    """What one line of a sum adds for a pair: its `points`, and the `reason`.

    `about` names its columns, and `left` and `right` are their values, which are empty for the whole row.
    """

    about: str
    left: str
    right: str
    reason: str
    points: float


@dataclass(frozen=True)
class Tally:
    """The `lines` of a sum with this `name`, which add up to `total`, and its side of each of the `thresholds`."""

    name: str
    lines: list[Line]
    total: float
    thresholds: list[str]

    def __str__(self) -> str:
        cells = [(each.about, _cut(each.left), _cut(each.right)) for each in self.lines]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        figures = [*(signed(each.points) for each in self.lines), format_number(self.total)]
        width = max(map(len, figures))
        rows = [
            "  ".join([f"  {figure:>{width}}", *map(str.ljust, own, widths, strict=False), line.reason])
            for figure, own, line in zip(figures, cells, self.lines, strict=False)
        ]
        asked = "; ".join(self.thresholds)
        return "\n".join([f"{sentence(self.name)}:", *rows, f"  {figures[-1]:>{width}}  in all, which is {asked}"])


def tally(
    total: Sum, asked: Sequence[Comparison], batch: Batch, rows: Sequence[Mapping[str, str]], kinds: Kinds
) -> Tally:
    """The tally of a sum, the `total`, for the one pair of a `batch`.

    `asked` are the comparisons made on the pair's way, `rows` its two rows' values, and `kinds` the columns' kinds.
    """
    lines = [_line(term, batch, rows, kinds) for term in total.terms]
    thresholds = [_side(each, bool(batch.holds(each)[0])) for each in asked if each.measure == total]
    added = round(sum(line.points for line in lines), _DECIMALS)
    return Tally(measure_words(total), lines, added, list(dict.fromkeys(thresholds)))


def _line(term: Term | Points, batch: Batch, rows: Sequence[Mapping[str, str]], kinds: Kinds) -> Line:
    reason = score_state(term.call, float(batch.scores(term.call)[0]), kinds).removeprefix("is ")
    if isinstance(term, Points) and term.rarity and term.one_in and batch.holds(term.rarity)[0]:
        reason += f", and {few_rows(term.one_in)}"
    names = dict.fromkeys(name for field in term.call.fields for name in columns_of(field))
    left, right = (shown(" ".join(row.get(name, "") for name in names)) for row in rows)
    return Line(subject_words(term.call), left, right, reason, round(float(batch.added_by(term)[0]), _DECIMALS))


def _side(comparison: Comparison, holds: bool) -> str:
    """On which side of a threshold a sum is."""
    if comparison.operator == "!=":
        return _side(Comparison(comparison.measure, "==", comparison.threshold), not holds)
    if comparison.operator == ">=" and not holds:
        return bound("", "<", comparison.threshold)
    return ("" if holds else "not ") + bound("", comparison.operator, comparison.threshold)


def _cut(value: str) -> str:
    return value if len(value) <= _WIDEST_VALUE else f"{value[: _WIDEST_VALUE - 1]}…"
