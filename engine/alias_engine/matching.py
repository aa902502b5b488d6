"""The engine's contract: exactly the pairs at or above a probability, each with the outcome that decided it."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from alias_engine.groups import Groups
from alias_engine.judge import NEVER, Judge
from alias_engine.pairs import PairSource
from alias_engine.planner import Index, plan
from alias_engine.printer import format_condition
from alias_engine.progress import SILENT, Reporter
from alias_similarity.arrays import Array, Ids, Scores, ids
from alias_similarity.compiled import in_parallel, meanwhile
from alias_similarity.errors import AliasError

MOST_COMPARISONS = 2_000_000_000
MOST_BRUTE_FORCE = 20_000_000_000
MOST_MATCHES = 100_000_000


@dataclass(frozen=True, eq=False)
class Matches:
    """Pairs of records, the lower first. A record paired with itself stands for its identical rows."""

    left: Ids
    right: Ids
    outcomes: Ids  # places in the judge's outcomes
    ranks: Scores

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, selection: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))

    def row_pairs(self, weights: Ids) -> Array:
        """How many pairs of rows each stands for."""
        left, right = weights[self.left].astype(np.int64), weights[self.right]
        return np.where(self.left == self.right, left * (left - 1) // 2, left * right)


@dataclass(frozen=True)
class Search:
    matches: Matches
    compared: int
    overruled: int  # pairs of records that `never` took from another rule


def find_matches(judge: Judge, least: float, brute_force: bool = False, reporter: Reporter = SILENT) -> Search:
    """`least` is above 0. `brute_force` tests every pair in place of using indexes: it is the reference."""
    records, rows = judge.records, judge.records.rows

    def index() -> PairSource:
        everyone = Groups.of_all(np.arange(len(records), dtype=np.int32), rows.right_start)
        indexes = [Index("--brute-force", (), everyone)] if brute_force else plan(judge.rules, records, least)
        _check_feasible(indexes, MOST_BRUTE_FORCE if brute_force else MOST_COMPARISONS)
        if sum(index.groups.pairs for index in indexes) >= everyone.pairs:
            indexes = [Index("", (), everyone)]
        return PairSource([index.groups for index in indexes], len(records), rows.right_start)

    with reporter.step("Indexing"):
        source = meanwhile(index, judge.prepare)
    copied = ids(np.flatnonzero(rows.weights > 1) if rows.right_start is None else [])
    found: list[int] = []
    with reporter.step("Comparing", source.size) as advance:

        def compare(lefts: range | None) -> Search:
            left, right = (copied, copied) if lefts is None else source.pairs_of(np.arange(lefts.start, lefts.stop))
            search = judge_pairs(judge, left, right, least)
            advance(0 if lefts is None else source.size_of(lefts))
            found.append(len(search.matches))
            if sum(found) > MOST_MATCHES:
                rule = judge.outcomes[np.bincount(search.matches.outcomes, minlength=1).argmax()].name
                raise AliasError(
                    f"The rules match over {MOST_MATCHES:,} pairs, many by {rule}. Make that rule stricter."
                )
            return search

        parts = in_parallel(compare, [None, *source.batches()])
    matches = Matches(
        *(np.concatenate([getattr(part.matches, each.name) for part in parts]) for each in fields(Matches))
    )
    return Search(matches, sum(part.compared for part in parts), sum(part.overruled for part in parts))


def judge_pairs(judge: Judge, left: Ids, right: Ids, least: float) -> Search:
    batch = judge.batch(left, right)
    outcomes = judge.decide(batch, least)
    kept = np.flatnonzero((judge.probabilities >= least)[outcomes])
    matches = Matches(left[kept], right[kept], outcomes[kept], judge.ranks(batch, kept))
    return Search(matches, len(left), int(np.count_nonzero(outcomes == judge.place(NEVER))))


def _check_feasible(indexes: list[Index], limit: int) -> None:
    if sum(index.groups.pairs for index in indexes) <= limit:
        return
    worst = max(indexes, key=lambda index: index.groups.pairs)
    keys = " and ".join(format_condition(key.as_condition()) for key in worst.keys)
    cause = f"Its best index is {keys}." if keys else "No index serves it."
    fix = 'Add or tighten a line such as candidates = [same("a", "b"), same("c")], or let `learn` write one.'
    if worst.rule == "--brute-force":
        cause, fix = "It tests every pair.", "Leave it out, or use it on a part of the list."
    raise AliasError(
        f"{worst.rule} needs {worst.groups.pairs:,} comparisons, and the limit is {limit:,}. {cause} {fix}"
    )
