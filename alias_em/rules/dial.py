"""The dial from careful to generous, as an edit of the tree's thresholds and of `cluster_threshold`.

A threshold stops at the end of its scale, so a turn cannot be undone by arithmetic. A comment therefore says which
numbers the dial was turned from, and every notch is worked out from those. No run reads the comment.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from alias_em.rules.edits import with_threshold
from alias_em.rules.monotony import Rank, can_fall
from alias_em.rules.nodes import walk, with_node
from alias_em.rules.score_sets import steps_of
from alias_em.rules.support import is_support
from alias_em.rules.wording import is_distance, is_ratio
from alias_engine.clustering.assignment import WEAKEST_ASSIGNED
from alias_engine.language.checksums import with_moved_thresholds
from alias_engine.language.printer import Remarks, format_number
from alias_engine.language.rules import DUPLICATE_FROM, Comparison, Leaf, RuleSet, Split, Sum, comparisons
from alias_similarity.similarity import DECIMALS

NOTCHES = 5  # each way
_RATIO_STEP, _LEAST_RATIO = 0.05, 0.01
_HIGH_RATIO, _HIGH_RATIO_STEP = 0.8, 0.03  # near the top of the scale, a little is a lot
_CLUSTER_STEP, _CLUSTER_RANGE = 0.03, (0.05, 0.9)
_NUMBER = r"-?\d{1,18}(?:\.\d+)?"
_REMARK = re.compile(rf"# dial: (careful|generous) ([1-{NOTCHES}]), turned from ({_NUMBER}(?:, {_NUMBER})*)")


@dataclass(frozen=True)
class Settings:
    """Some rules at every notch of their dial, from `-NOTCHES`, the most careful, to `NOTCHES`."""

    rules: Mapping[int, RuleSet]
    position: int  # the notch that they are at

    @classmethod
    def of(cls, rules: RuleSet, remarks: Mapping[str, Remarks]) -> Settings:
        """The settings of rules whose tree has these comments. Rules edited since their last turn are at 0."""
        for found in filter(None, map(_REMARK.fullmatch, remarks.get("", Remarks()).beside)):
            position, numbers = int(found[2]) * (-1 if found[1] == "careful" else 1), found[3].split(", ")
            if len(numbers) == len(_numbers(rules)):
                turned = _every_notch(_with_numbers(rules, list(map(float, numbers))))
                if turned[position] == rules:
                    return cls(turned, position)
        return cls(_every_notch(rules), 0)

    @property
    def can_turn(self) -> bool:
        return any(each.tree != self.rules[0].tree for each in self.rules.values())

    def unmoved(self) -> list[str]:
        """The paths of the questions that have thresholds, of which no notch moves any."""
        first, *others = ({path: split.condition for path, split in _questions(each)} for each in self.rules.values())
        with_thresholds = dict.fromkeys(path for path, _, each in _thresholds(self.rules[0]) if each.threshold)
        return [path for path in with_thresholds if all(each[path] == first[path] for each in others)]

    def at(self, position: int, remarks: Mapping[str, Remarks]) -> tuple[RuleSet, dict[str, Remarks]]:
        """The rules at a notch, and their tree's comments: the dial's own, and those that a turn leaves true."""
        kept = {
            path: replace(own, beside=tuple(each for each in own.beside if not is_support(each)))
            for path, own in without_dial(remarks).items()
        }
        if position:
            root, numbers = kept[""], ", ".join(map(format_number, _numbers(self.rules[0])))
            kept[""] = replace(root, beside=(f"# dial: {notch_words(position)}, turned from {numbers}", *root.beside))
        return with_moved_thresholds(self.rules[self.position], self.rules[position]), kept


def without_dial(remarks: Mapping[str, Remarks]) -> dict[str, Remarks]:
    """A tree's comments, less the dial's."""
    root = remarks.get("", Remarks())
    return {**remarks, "": replace(root, beside=tuple(each for each in root.beside if not _REMARK.fullmatch(each)))}


def notch_words(notches: int) -> str:
    """A turn of the dial, in words.

    >>> notch_words(-2), notch_words(1)
    ('careful 2', 'generous 1')
    """
    return f"{'careful' if notches < 0 else 'generous'} {abs(notches)}"


def _every_notch(rules: RuleSet) -> dict[int, RuleSet]:
    turned, steps = {0: rules}, [_step(each) for _, _, each in _thresholds(rules)]
    for way in (-1, 1):
        for notch in range(NOTCHES):
            turned[way * (notch + 1)] = _one_notch(turned[way * notch], way, steps)
    return dict(sorted(turned.items()))


def _one_notch(rules: RuleSet, way: int, steps: Sequence[float]) -> RuleSet:
    """The rules one notch more generous if `way` is 1, or more careful if it is -1.

    Thresholds move one at a time, each only if no verdict can then go the other way. So none can in all.
    """
    verdict = partial(_verdict, is_link=bool(rules.link))
    for (path, part, old), step in zip(list(_thresholds(rules)), steps, strict=True):
        split = dict(_questions(rules))[path]
        for threshold in _neighbours(old, step):
            moved = _with_threshold(split, part, threshold)
            if _is_more_generous(*((moved, split) if way > 0 else (split, moved)), verdict):
                rules = replace(rules, tree=with_node(rules.tree, path, moved))
                break
    if rules.link:
        return rules
    now, (least, most) = rules.cluster_threshold, _CLUSTER_RANGE
    wanted = round(now - way * _CLUSTER_STEP, DECIMALS)
    return replace(rules, cluster_threshold=min(max(wanted, min(least, now)), max(most, now)))


def _is_more_generous(split: Split, other: Split, verdict: Rank) -> bool:
    """Whether it lowers no verdict and raises some. If the verdicts are all the same, the probabilities decide."""
    for rank in (verdict, lambda leaf: leaf.probability):
        if can_fall(other, split, rank):
            return False
        if can_fall(split, other, rank):
            return True
    return False


def _verdict(leaf: Leaf, is_link: bool) -> float:
    """2 for a leaf that joins its pairs, 1 for one whose pairs a link takes if it has no better, and otherwise 0."""
    if leaf.probability >= DUPLICATE_FROM:
        return 2
    return is_link and leaf.verdict == "unsure" and leaf.probability >= WEAKEST_ASSIGNED


def _step(comparison: Comparison) -> float:
    """How far a notch moves a threshold."""
    measure, threshold = comparison.measure, abs(comparison.threshold)
    if is_ratio(measure):
        return _HIGH_RATIO_STEP if threshold >= _HIGH_RATIO else _RATIO_STEP
    if isinstance(measure, Sum) and measure.is_points:
        return max(max(term.most for term in measure.terms) // 10, 1)
    if isinstance(measure, Sum):
        return _tenth(max(term.span for term in measure.terms))
    return max(_tenth(threshold), float(threshold).is_integer())  # a count stays whole


def _tenth(size: float) -> float:
    """About a tenth, with one significant digit."""
    return float(f"{size / 10:.1g}")


def _neighbours(old: Comparison, step: float) -> list[float]:
    """The thresholds a step up and a step down, short of those that every pair would pass, or none."""
    now, both = old.threshold, [round(old.threshold + way * step, DECIMALS) for way in (1, -1)]
    if isinstance(old.measure, Sum):
        return [each for each in both if each < now or each <= sum(term.most for term in old.measure.terms)]
    includes_top = old.operator in (">=", "<")  # a score equal to the threshold goes with the higher ones
    if is_ratio(old.measure):
        most = 1 if includes_top else 1 - _LEAST_RATIO
        both = [max(min(both[0], most), now), min(max(both[1], _LEAST_RATIO), now)]
    # A threshold of 0 asks for equal values, or for anything in common. That is a yes or a no, and not an amount.
    may_be_zero = is_distance(old.measure) and not includes_top
    return [each for each in both if now and each != now and (each * now > 0 or (each == 0 and may_be_zero))]


def _questions(rules: RuleSet) -> Iterator[tuple[str, Split]]:
    return ((path, node) for path, node in walk(rules.tree) if isinstance(node, Split))


def _thresholds(rules: RuleSet) -> Iterator[tuple[str, int, Comparison]]:
    """Each comparison of the tree that has a threshold to move, with its question's path and its place there."""
    for path, split in _questions(rules):
        for part, each in enumerate(comparisons(split.condition)):
            if not steps_of(each.measure) and each.operator not in ("==", "!="):
                yield path, part, each


def _with_threshold(split: Split, part: int, threshold: float) -> Split:
    return replace(split, condition=with_threshold(split.condition, comparisons(split.condition)[part], threshold))


def _numbers(rules: RuleSet) -> list[float]:
    """Every number that the dial may move."""
    return [*(each.threshold for _, _, each in _thresholds(rules)), *([] if rules.link else [rules.cluster_threshold])]


def _with_numbers(rules: RuleSet, numbers: Sequence[float]) -> RuleSet:
    for (path, part, _), number in zip(list(_thresholds(rules)), numbers, strict=False):
        moved = _with_threshold(dict(_questions(rules))[path], part, number)
        rules = replace(rules, tree=with_node(rules.tree, path, moved))
    return rules if rules.link else replace(rules, cluster_threshold=numbers[-1])
