"""Finds exactly the pairs at or above a probability, each with the outcome that decided it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alias_engine.matching.judge import NEVER, Judge
from alias_engine.matching.ordering import in_best_order
from alias_engine.matching.pairs import PAIRS_PER_BATCH, PairSource
from alias_engine.planning.feasibility import TooSlowError, check_brute_force, check_feasible
from alias_engine.planning.planner import GroupIndex, plan, whole_list
from alias_engine.progress import SILENT, Reporter
from alias_similarity.runtime.arrays import Array, Ids, Parallel, Scores, ids
from alias_similarity.runtime.compiled import in_parallel, meanwhile

MOST_MATCHES = 100_000_000
_SAMPLE_PAIRS, _SAMPLE_RECORDS = 2000, 5000


@dataclass(frozen=True, eq=False)
class Matches(Parallel):
    """Pairs of records, the lower first. A record paired with itself stands for its identical rows."""

    left: Ids
    right: Ids
    outcomes: Ids  # places in the judge's outcomes
    ranks: Scores

    def row_pairs(self, weights: Ids) -> Array:
        """How many pairs of rows each stands for."""
        left, right = weights.take(self.left).astype(np.int64), weights.take(self.right)
        return np.where(self.left == self.right, left * (left - 1) // 2, left * right)


@dataclass(frozen=True)
class Search:
    """The matches that a search found, and how many pairs it compared."""

    matches: Matches
    compared: int
    overruled: int  # pairs of records that `never` took from another rule


@dataclass(frozen=True)
class Plan:
    """The indexes for some rules on a list, and the pairs to compare."""

    indexes: list[GroupIndex]
    source: PairSource
    judge: Judge  # with its conditions in the order in which they run

    def rows_not_reached(self) -> int:
        """The rows that no index puts with any different row."""
        weights = self.judge.records.rows.weights.copy()
        for index in self.indexes:
            weights[index.groups.members.items] = 0
        return int(weights.sum())


def make_plan(judge: Judge, least: float, brute_force: bool = False) -> Plan:
    """Index the records for the pairs as likely as `least`, or take every pair if `brute_force`."""
    rules, records = judge.rules, judge.records

    def find_pairs() -> tuple[list[GroupIndex], PairSource]:
        everything = whole_list("every rule", records)
        if brute_force:
            check_brute_force(everything)
        indexes = [everything] if brute_force else plan(rules, records, least)
        if not brute_force:
            check_feasible(indexes, rules, records)
        worthwhile = sum(index.groups.pairs for index in indexes) < everything.groups.pairs
        groups = [index.groups for index in (indexes if worthwhile else [everything])]
        return indexes, PairSource(groups, len(records), records.rows.sources)

    indexes, source = meanwhile(find_pairs, judge.prepare)
    if not brute_force:
        sample = source.sample(_SAMPLE_PAIRS, np.arange(0, len(records), len(records) // _SAMPLE_RECORDS + 1))
        judge = Judge(in_best_order(rules, judge.batch(*(side[:_SAMPLE_PAIRS] for side in sample))), records)
    return Plan(indexes, source, judge)


def find_matches(judge: Judge, least: float, brute_force: bool = False, reporter: Reporter = SILENT) -> Search:
    """Every pair of records with a probability of `least` or more.

    `least` is above 0. `brute_force` tests every pair in place of using indexes: it is the reference.
    """
    with reporter.step("Indexing"):
        chosen = make_plan(judge, least, brute_force)
    source, judge, rows = chosen.source, chosen.judge, judge.records.rows
    del chosen  # the source has what it needs of the indexes
    copied = ids(np.flatnonzero(rows.sources.self_paired(rows.weights)))
    found: list[int] = []
    with reporter.step("Comparing", source.size) as advance:

        def after_batch(lefts: Array, search: Search) -> None:
            advance(source.size_of(lefts))
            found.append(len(search.matches))
            if sum(found) > MOST_MATCHES:
                rule = judge.outcomes[np.bincount(search.matches.outcomes, minlength=1).argmax()].name
                raise TooSlowError(f"The rules match over {MOST_MATCHES:,} pairs, many by {rule}. Make it stricter.")

        return judge_batches(judge, least, (copied, copied), source.batches(), source.pairs_of, after_batch)


def judge_batches(
    judge: Judge,
    least: float,
    copies: tuple[Ids, Ids],
    batches: Sequence[range],
    pairs_of: Callable[[Array], tuple[Ids, Ids]],
    after_batch: Callable[[Array, Search], None] = lambda lefts, search: None,
) -> Search:
    """Judge the pairs in `copies`, which stand for identical rows, and the `pairs_of` each batch of left records.

    The batches run on all cores. `after_batch` gets each one's records and matches, and may raise to stop the search.
    """

    def compare(batch: range | None) -> Search:
        lefts = np.empty(0, np.int64) if batch is None else np.arange(batch.start, batch.stop)
        search = judge_pairs(judge, *(copies if batch is None else pairs_of(lefts)), least)
        after_batch(lefts, search)
        return search

    parts = in_parallel(compare, [None, *batches])
    matches = Matches.concatenate([part.matches for part in parts])
    return Search(matches, sum(part.compared for part in parts), sum(part.overruled for part in parts))


def judge_pairs(judge: Judge, left: Ids, right: Ids, least: float) -> Search:
    """Those of the given pairs that have a probability of `least` or more."""
    batch = judge.batch(left, right)
    outcomes = judge.decide(batch, least)
    kept = np.flatnonzero((judge.probabilities >= least).take(outcomes))
    matches = Matches(left.take(kept), right.take(kept), outcomes.take(kept), judge.ranks(batch, kept))
    return Search(matches, len(left), int(np.count_nonzero(outcomes == judge.place(NEVER))))


def judge_list(judge: Judge, left: Ids, right: Ids, least: float) -> Matches:
    """`judge_pairs` for any number of pairs, on all cores."""
    parts = in_parallel(lambda part: judge_pairs(judge, left[part], right[part], least).matches, _batches(len(left)))
    return Matches.concatenate(parts)


def decide_list(judge: Judge, left: Ids, right: Ids) -> Ids:
    """`Judge.decide` for any number of pairs, on all cores."""
    parts = in_parallel(lambda part: judge.decide(judge.batch(left[part], right[part])), _batches(len(left)))
    return np.concatenate(parts)


def _batches(pairs: int) -> list[slice]:
    return [slice(start, start + PAIRS_PER_BATCH) for start in range(0, max(pairs, 1), PAIRS_PER_BATCH)]
