"""The scores of one measure that meet a condition, as a set that can be joined with others and negated exactly."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alias_engine.language.rules import Comparison, Measure, Operator, Sum
from alias_similarity.functions import BUILT_INS
from alias_similarity.runtime.arrays import Mask, Scores

Cut = tuple[float, bool]
"""A place between scores: just below a number, or just above it if the flag is set."""

BOTTOM: Cut = (-math.inf, False)
TOP: Cut = (math.inf, True)
_NEVER_BLANK = (BUILT_INS["present"], BUILT_INS["missing"])


@dataclass(frozen=True)
class ScoreSet:
    """The scores from the first of the rising `cuts` to the second, from the third to the fourth, and so on."""

    cuts: tuple[Cut, ...] = ()
    blank: bool = False  # whether it also holds a missing score

    @property
    def spans(self) -> list[tuple[Cut, Cut]]:
        return list(zip(self.cuts[::2], self.cuts[1::2], strict=True))

    def holds(self, scores: Scores) -> Mask:
        """Which of these `scores` are in the set. A missing one is NaN."""
        passed = sum(scores > score if is_above else scores >= score for score, is_above in self.cuts)
        return np.where(np.isnan(scores), self.blank, passed % 2 == 1)

    def __bool__(self) -> bool:
        return bool(self.cuts) or self.blank

    def __contains__(self, score: float) -> bool:
        return self._goes_on_after((score, False))

    def __and__(self, other: ScoreSet) -> ScoreSet:
        return self._combined(other, lambda a, b: a and b)

    def __or__(self, other: ScoreSet) -> ScoreSet:
        return self._combined(other, lambda a, b: a or b)

    def __sub__(self, other: ScoreSet) -> ScoreSet:
        return self._combined(other, lambda a, b: a and not b)

    def _goes_on_after(self, cut: Cut) -> bool:
        return bisect.bisect_right(self.cuts, cut) % 2 == 1

    def _combined(self, other: ScoreSet, keeps: Callable[[bool, bool], bool]) -> ScoreSet:
        cuts: list[Cut] = []
        for cut in sorted({*self.cuts, *other.cuts}):
            if keeps(self._goes_on_after(cut), other._goes_on_after(cut)) != len(cuts) % 2:
                cuts.append(cut)
        return ScoreSet(tuple(cuts), keeps(self.blank, other.blank))


BLANK = ScoreSet(blank=True)


def steps_of(measure: Measure) -> tuple[float, ...]:
    """A measure's only scores, rising, if it has just a few."""
    if isinstance(measure, Sum):
        return ()
    return (0, 1) if measure.similarity.yes_no else measure.similarity.steps


def possible(measure: Measure) -> ScoreSet:
    """Every score that a measure may have."""
    if isinstance(measure, Sum):
        return ScoreSet((BOTTOM, TOP))
    similarity = measure.similarity
    ends = (BOTTOM if similarity.signed else (0, False), (1, True) if similarity.ratio else TOP)
    cuts = tuple((step, above) for step in steps_of(measure) for above in (False, True)) or ends
    return ScoreSet(cuts, similarity not in _NEVER_BLANK or not measure.is_straight)


def meeting(comparison: Comparison) -> ScoreSet:
    """The possible scores for which a comparison is true."""
    below, above = (comparison.threshold, False), (comparison.threshold, True)
    cuts: dict[Operator, tuple[Cut, ...]] = {
        ">=": (below, TOP),
        ">": (above, TOP),
        "<=": (BOTTOM, above),
        "<": (BOTTOM, below),
        "==": (below, above),
        "!=": (BOTTOM, below, above, TOP),
    }
    return ScoreSet(cuts[comparison.operator]) & possible(comparison.measure)
