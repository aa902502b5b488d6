"""Re-ranking: another model scores the pairs in `unsure` leaves again, between matching and clustering."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from alias_engine.labels import pair_keys
from alias_engine.language.rules import DUPLICATE_FROM, Leaf, Node, Split
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import Matches, Search, find_matches
from alias_engine.progress import Reporter
from alias_similarity.runtime.arrays import Ids, Scores, ids

DECIMALS = 3  # of a new probability
_STEPS = 10**DECIMALS


@dataclass(frozen=True)
class PairScorer:
    """A model that gives pairs of records new probabilities."""

    name: str  # stands where a leaf's line would, in the summary and the pairs
    probabilities: Callable[[Ids, Ids], Scores]


class RerankedJudge(Judge):
    """A judge that gives some pairs new probabilities, with an outcome for each that they can get."""

    def __init__(self, plain: Judge, name: str, left: Ids, right: Ids, probabilities: Scores) -> None:
        super().__init__(plain.rules, plain.records)
        self.new_outcomes = ids(len(self.outcomes) + np.round(probabilities * _STEPS))
        self.outcomes = (*self.outcomes, *(Leaf("unsure", step / _STEPS, name) for step in range(_STEPS + 1)))
        self.probabilities = np.array([outcome.probability for outcome in self.outcomes])
        keys = pair_keys(left, right)
        self._order = np.argsort(keys)
        self._keys = np.append(keys[self._order], np.iinfo(np.int64).max)

    def decide(self, batch: Batch, least: float = 0.0, shortcut: bool = True) -> Ids:
        outcomes, keys = super().decide(batch, least, shortcut), pair_keys(batch.left, batch.right)
        places = np.searchsorted(self._keys, keys)
        found = self._keys[places] == keys
        outcomes[found] = self.new_outcomes[self._order[places[found]]]
        return outcomes


def find_reranked(
    judge: Judge, least: float, scorer: PairScorer, brute_force: bool, reporter: Reporter
) -> tuple[Judge, Search]:
    """Like `find_matches`, with the judge that its outcomes belong to."""
    eager = Judge(replace(judge.rules, tree=_raised(judge.rules.tree)), judge.records)
    search = find_matches(eager, least, brute_force, reporter)
    found = search.matches
    unsure = np.array([outcome.verdict == "unsure" for outcome in judge.outcomes])[found.outcomes]
    left, right = found.left[unsure], found.right[unsure]
    probabilities = scorer.probabilities(left, right)
    reranked = RerankedJudge(judge, scorer.name, left, right, probabilities)
    matches = Matches.concatenate([found[~unsure], Matches(left, right, reranked.new_outcomes, probabilities)])
    return reranked, replace(search, matches=matches[reranked.probabilities[matches.outcomes] >= least])


def _raised(node: Node) -> Node:
    """The tree in which every unsure leaf is likely enough to be searched for."""
    if isinstance(node, Split):
        return Split(node.condition, _raised(node.yes), _raised(node.no))
    return replace(node, probability=DUPLICATE_FROM) if node.verdict == "unsure" else node
