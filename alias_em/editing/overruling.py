"""Why an edit does less than it seems to: what overrules it, or why it changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from alias_em.editing.outcome import Outcome
from alias_em.editing.verdicts import Compared, Verdicts, each_with_each
from alias_em.rules.nodes import leaf_paths, walk
from alias_em.rules.wording import counted
from alias_engine.labels import pair_keys
from alias_engine.language.printer import format_measure
from alias_engine.language.rules import Leaf, Node, Split, comparisons, leaves
from alias_engine.matching.judge import ALWAYS, IDENTICAL, NEVER
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged, ids
from alias_similarity.runtime.hashing import combine, number

Cause = Literal["branch", "always", "identical", "never", "answer", "cluster", "partner", "unsure", "already"]
_Found = Iterator[tuple[Cause, Array, str]]  # with the pairs, and why
_MEMBERS_TRIED = 16


@dataclass(frozen=True)
class Overruled:
    """A `count` of pairs that an edit reaches but does not change, the kind of thing they are held `by`, and why."""

    count: int
    by: Cause
    why: str

    def __str__(self) -> str:
        return f"{counted(self.count, 'pair')}: {self.why}."


def overruled(pairs: Compared) -> list[Overruled]:
    """Everything that keeps some pairs as they were, the most pairs first."""
    found = [*_by_other_branches(pairs), *_by_exceptions(pairs)]
    if pairs.old.outcome.cluster_of is not None and pairs.new.outcome.cluster_of is not None:
        found += [*_kept_together(pairs), *_kept_apart(pairs)]
    counts = (Overruled(pairs.count(which), by, why) for by, which, why in found)
    return sorted((each for each in counts if each.count), key=lambda each: -each.count)


def why_unchanged(pairs: Compared, is_overruled: bool) -> str:
    """Why the final clusters are the same under both sets of rules."""
    old, new = pairs.old.outcome, pairs.new.outcome
    if replace(old.rules, learned_on=new.rules.learned_on) == new.rules:
        return "The rules are the same, apart from any comments and layout."
    if is_overruled:
        return "Every pair that the edit reaches is held as it was by something else."
    if old.sampled is not None or new.sampled is not None:
        rows = counted(min(len(old.counted), len(new.counted)), "row")
        return f"The edit changes no cluster in a sample of {rows}. It may change a few others: `diff` tries them all."
    if _weighs_otherwise(pairs):
        return "No verdict changes. The edit only weighs pairs otherwise, and not by enough to tip a cluster."
    if set(new.rules.never) - set(old.rules.never):
        return "No pair that the rules join meets the new `never`."
    reach = " Only pairs that meet one of `candidates` reach the tree." * (new.rules.candidates is not None)
    return f"No pair of this list falls where the old rules and the new disagree.{reach}"


def _weighs_otherwise(pairs: Compared) -> bool:
    old, new = pairs.old.outcome, pairs.new.outcome
    differ = old.judge.probabilities[pairs.old.places] != new.judge.probabilities[pairs.new.places]
    settings = [(each.rules.cluster_threshold, each.rules.rank_by) for each in (old, new)]
    return bool(differ.any()) or settings[0] != settings[1]


def _by_other_branches(pairs: Compared) -> _Found:
    """Duplicates that go to another leaf, which the old rules had too."""
    old, new = pairs.old, pairs.new
    was_at = _counterparts(old.outcome.rules.tree, new.outcome.rules.tree)
    now_at = {before: place for place, before in was_at.items()}
    in_tree = old.duplicate & new.duplicate & (old.places < len(leaves(old.outcome.rules.tree)))
    for place, before in was_at.items():
        if len(moved := np.flatnonzero(in_tree & (new.places == place) & (old.places != before))):
            name, sources = new.outcome.judge.outcomes[place].name, old.places[moved]
            # A pair that moves up the tree was let in there, and one that moves down was let go.
            risen = np.isin(sources, [each for each in now_at if each > before])
            yield "branch", moved[~risen], f"let go by one branch, but caught again by {name}"
            yield "already", moved[risen], f"now joined by {name}, but a later branch joined them already"


def _counterparts(old: Node, new: Node) -> dict[int, int]:
    """For each leaf of the new tree that the old one has too, under a question on the same measures, its old place."""

    def signs(tree: Node) -> list[tuple[str, ...]]:
        asked = {
            path: tuple(format_measure(each.measure) for each in comparisons(node.condition))
            for path, node in walk(tree)
            if isinstance(node, Split)
        }
        return [(path[-1:], *asked.get(path[:-1], ())) for path in leaf_paths(tree)]

    if leaf_paths(old) == leaf_paths(new):
        return {place: place for place in range(len(leaves(new)))}
    blocks = SequenceMatcher(None, signs(old), signs(new), autojunk=False).get_matching_blocks()
    return {block.b + step: block.a + step for block in blocks for step in range(block.size)}


def _by_exceptions(pairs: Compared) -> _Found:
    """Pairs whose verdict is settled above the tree."""
    old, new = pairs.old, pairs.new
    stopped = np.flatnonzero(_at(new, NEVER) & ~old.duplicate)
    wanted = new.duplicate_but_for_never(stopped) & ~old.duplicate_but_for_never(stopped)
    yield "never", stopped[wanted], "would become duplicates, but `never` keeps them apart"
    held: tuple[tuple[Cause, Leaf, str], ...] = (
        ("always", ALWAYS, "`always` joins them"),
        ("identical", IDENTICAL, "identical rows are joined before the tree is asked"),
    )
    for by, outcome, why in held:
        own = np.flatnonzero(_at(new, outcome) & old.duplicate)
        yield by, own[old.duplicate_by_tree(own) & ~new.duplicate_by_tree(own)], f"would become distinct, but {why}"
    yield "already", _at(new, ALWAYS) & old.duplicate & ~_at(old, ALWAYS), "now under `always`, but joined already"


def _kept_together(pairs: Compared) -> _Found:
    """Pairs that become distinct, and are not parted."""
    old, new = pairs.old, pairs.new
    held, answered = pairs.lost & new.together, new.answered(True)
    yield "answer", held & answered, "now distinct, but your yes keeps them together"
    if new.outcome.reading.dataset.is_link:
        yield "unsure", held & ~answered, "now unsure, but still linked, as no better partner competes"
    else:
        yield "cluster", held & ~answered, "now distinct, but still together through other rows of their cluster"
    yield "already", pairs.lost & ~new.together & ~old.together, "now distinct, but apart already"


def _kept_apart(pairs: Compared) -> _Found:
    """Pairs that become duplicates, and are not joined."""
    old, new = pairs.old, pairs.new
    yield "already", pairs.gained & new.together & old.together, "now duplicates, but together already"
    apart, answered = pairs.gained & ~new.together, new.answered(False)
    yield "answer", apart & answered, "now duplicates, but your no keeps them apart"
    rest = np.flatnonzero(apart & ~answered)
    if new.outcome.reading.dataset.is_link:
        yield "partner", rest, "now duplicates, but not linked, as one of the rows has another partner"
        return
    assert new.outcome.cluster_of is not None
    ends = new.outcome.cluster_of[new.left[rest]], new.outcome.cluster_of[new.right[rest]]
    refused = _has_a_no(new.outcome, *ends)
    barred = _is_barred(new.outcome, *ends) & ~refused
    yield "answer", rest[refused], "now duplicates, but your no to other rows of their clusters keeps them apart"
    yield "never", rest[barred], "now duplicates, but `never` or `within` keeps other rows of their clusters apart"
    yield "cluster", rest[~refused & ~barred], "now duplicates, but the other rows of their clusters are too unlike"


def _has_a_no(outcome: Outcome, first: Ids, second: Ids) -> Mask:
    """Which pairs of clusters have a no between them."""
    assert outcome.cluster_of is not None
    refused = outcome.cluster_of[outcome.answered_rows[~outcome.labels.duplicate]]
    return np.isin(pair_keys(first, second), pair_keys(*refused.T))


def _is_barred(outcome: Outcome, first: Ids, second: Ids) -> Mask:
    """Which pairs of clusters have rows that may not be together, among the first few of each."""
    judge, cluster_of = outcome.judge, outcome.cluster_of
    if judge.barred is None or cluster_of is None or not len(first):
        return np.zeros(len(first), np.bool_)
    members = Ragged.of_owners(cluster_of, judge.records.rows.record_of_row, 0)
    members = members.keep(np.arange(len(cluster_of)) - members.offsets[members.owners()] < _MEMBERS_TRIED)
    numbers, distinct = number(combine(first, second))
    owners, left, right = each_with_each(members, first[distinct], second[distinct])
    barred = judge.batch(ids(left), ids(right)).holds(judge.barred)
    return np.asarray(np.bincount(owners[barred], minlength=len(distinct)) > 0)[numbers]


def _at(verdicts: Verdicts, outcome: Leaf) -> Mask:
    return np.asarray(verdicts.places == verdicts.outcome.judge.place(outcome))
