"""The other rows through which two rows ended together, or apart, against their own verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alias_em.data.dataset import Dataset
from alias_em.rules.wording import condition_words
from alias_engine.clustering.assignment import WEAKEST_ASSIGNED
from alias_engine.execution import Run
from alias_engine.language.rules import DUPLICATE_FROM, Leaf
from alias_engine.matching.pairs import PAIRS_PER_BATCH
from alias_similarity.runtime.arrays import Array, ids

_LINKS_SHOWN, _UNLIKE_SHOWN = 6, 3
_MOST_TRIED_FOR_NEVER, _MOST_TRIED_FOR_UNLIKE = 2000, 100  # rows of each cluster


@dataclass(frozen=True)
class Cause:
    """Why two rows ended as they did, in `sentences`, and the other `rows` that these rest on."""

    sentences: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()


class Causes:
    """Finds the cause for one pair of `rows` of a `dataset`, in a `run`. In a link, the left row comes first."""

    def __init__(self, dataset: Dataset, run: Run, rows: tuple[int, int]) -> None:
        self._id, self._is_link, self._run, self._rows = dataset.id_of, dataset.is_link, run, rows
        self._judge, self._cluster_of = run.judge, run.clusters.of_row
        self._record_of = run.judge.records.rows.record_of_row

    def find(self, outcome: Leaf, answer: bool | None) -> Cause:
        """The cause, given the pair's own `outcome` and `answer`. It is empty if those say it all."""
        is_together = self._cluster_of[self._rows[0]] == self._cluster_of[self._rows[1]]
        is_wanted = outcome.probability >= DUPLICATE_FROM if answer is None else answer
        if self._is_link:
            is_weaker = answer is None and not is_wanted and outcome.verdict == "unsure"
            if is_together:
                return Cause(("No better pair competes for them, so a link takes this unsure one.",) * is_weaker)
            return self._rivals() if is_wanted or (is_weaker and outcome.probability >= WEAKEST_ASSIGNED) else Cause()
        if is_together == is_wanted:
            return Cause()
        if is_together:  # only answers can join what an answer, `never` or `within` parts
            return self._chain(by_answers=answer is False or outcome.name in ("never", "within"))
        return self._answered_no() or self._barred() or self._unlike()

    def _rivals(self) -> Cause:
        sentences, rivals = [], []
        for side, row in enumerate(self._rows[: 1 if self._judge.rules.link == "many-to-one" else 2]):
            # A cluster has one right row, which is its last.
            if (rival := int(np.flatnonzero(self._cluster_of == self._cluster_of[row])[side - 1])) != row:
                is_answered = any({row, rival} == {*pair} for pair in self._answers(True).tolist())
                probability = self._run.clusters.confidence[min(row, rival)]
                how = "by your answer" if is_answered else f"with probability {probability:g}"
                sentences.append(f"Row {self._id(row)} can have one partner, and got row {self._id(rival)}, {how}.")
                rivals.append(rival)
        return Cause(tuple(sentences), tuple(rivals))

    def _chain(self, by_answers: bool) -> Cause:
        """The shortest chain of yeses and duplicate pairs from one row to the other."""
        (first, last), run, record_of = self._rows, self._run, self._record_of
        members = np.flatnonzero(self._cluster_of == self._cluster_of[first])
        yeses = self._answers(True)
        yeses = yeses[np.isin(yeses, members).all(axis=1)]
        row_of = np.full(len(self._judge.records), -1)  # the row that stands for each record of the cluster
        for rows in (members[::-1], yeses.ravel(), [last], [first]):
            row_of[record_of[rows]] = rows
        matches = run.duplicates
        matches = matches[np.flatnonzero((row_of[matches.left] >= 0) & (row_of[matches.right] >= 0) & (not by_answers))]
        matches = matches[np.argsort(-self._judge.probabilities[matches.outcomes], kind="stable")]
        ends = row_of[np.concatenate([record_of[yeses], np.stack([matches.left, matches.right], axis=1)])]
        links = np.arange(len(ends))
        if record_of[first] == record_of[last]:  # identical rows have the same links
            shared = np.flatnonzero((ends == first).any(axis=1))
            ends, links = np.concatenate([ends, np.where(ends == first, last, ends)[shared]]), np.append(links, shared)
        if len(path := _shortest_path(ends, first, last, len(record_of))) < 2:
            return Cause()

        def line(edge: int, start: int, end: int) -> str:
            pair, link = f"  {self._id(start)} and {self._id(end)}", links[edge]
            if link < len(yeses):
                copies = "" if {*yeses[link]} == {start, end} else f" for their copies {self._pair(*yeses[link])}"
                return f"{pair}: you answered duplicate{copies}."
            return f"{pair}: {_verdict(self._judge.outcomes[matches.outcomes[link - len(yeses)]])}."

        through = tuple(end for _, _, end in path[:-1])
        lines = [line(*step) for step in (path if len(path) <= _LINKS_SHOWN else [*path[: _LINKS_SHOWN - 2], path[-1]])]
        if skipped := len(path) - len(lines):
            lines.insert(-1, f"  ... {skipped:,} more pairs ...")
        named = ", ".join(map(self._id, through)) if not skipped else ""
        title = f"row{'s' * (len(through) > 1)} {named}" if named else f"{len(through):,} other rows"
        return Cause((f"They are joined through {title}:", *lines), through)

    def _answered_no(self) -> Cause | None:
        clusters = self._cluster_of[list(self._rows)].tolist()
        for pair in self._answers(False):
            if sorted(found := self._cluster_of[pair].tolist()) == sorted(clusters):
                a, b = pair.tolist()[:: 1 if found == clusters else -1]
                return self._across([(a, b)], f"You answered that {self._pair(a, b)} are distinct.")
        return None

    def _barred(self) -> Cause | None:
        if (barred := self._judge.barred) is None:
            return None
        for row in self._rows:
            copy = int(self._judge.records.rows.first_rows[self._record_of[row]])
            if self._cluster_of[copy] != self._cluster_of[row] and (why := self._bar(row, copy)):
                return Cause(
                    (f"Row {self._id(row)} stays alone, as it is a copy of row {self._id(copy)}.", why), (copy,)
                )
        for left, right in self._pairs_across(_MOST_TRIED_FOR_NEVER):
            found = np.flatnonzero(self._judge.batch(self._record_of[left], self._record_of[right]).holds(barred))
            if len(found):
                a, b = int(left[found[0]]), int(right[found[0]])
                return self._across([(a, b)], self._bar(a, b))
        return None

    def _bar(self, a: int, b: int) -> str:
        """The `never` or `within` that parts two rows, if one does."""
        rules, batch = self._judge.rules, self._judge.batch(self._record_of[[a]], self._record_of[[b]])
        for condition in rules.never:
            if batch.holds(condition)[0]:
                return f"`never` parts {self._pair(a, b)}: {condition_words(condition, rules.schema.kinds)}."
        if rules.within and not batch.holds(rules.within)[0]:
            return (
                f"`within` parts {self._pair(a, b)}: it asks that {condition_words(rules.within, rules.schema.kinds)}."
            )
        return ""

    def _unlike(self) -> Cause:
        judge, threshold = self._judge, self._judge.rules.cluster_threshold
        left, right = map(np.concatenate, zip(*self._pairs_across(_MOST_TRIED_FOR_UNLIKE), strict=True))
        outcomes = judge.decide(judge.batch(self._record_of[left], self._record_of[right]), shortcut=False)
        probabilities = judge.probabilities[outcomes]
        weak = np.flatnonzero(probabilities <= threshold)
        weak = weak[np.argsort(probabilities[weak], kind="stable")][:_UNLIKE_SHOWN]
        needs = f"Two clusters merge only if the pairs across them average over {threshold:g}, the `cluster_threshold`"
        lines = [
            f"  {self._pair(left[each], right[each])}: {_verdict(judge.outcomes[outcomes[each]])}." for each in weak
        ]
        pairs = list(zip(left[weak].tolist(), right[weak].tolist(), strict=True))
        return self._across(pairs, needs + (". These fall short:" if lines else "."), *lines)

    def _across(self, pairs: list[tuple[int, int]], *reason: str) -> Cause:
        """A cause that lies in some pairs across the two clusters. It first says which cluster each row is in."""
        sides = [list(dict.fromkeys(pair[side] for pair in pairs if pair[side] not in self._rows)) for side in (0, 1)]
        places = [
            f"Row {self._id(row)} is in a cluster with {', '.join(map(self._id, others))}."
            for row, others in zip(self._rows, sides, strict=True)
            if others
        ]
        return Cause((*places, *reason), (*sides[0], *sides[1]))

    def _pairs_across(self, most: int) -> Iterator[tuple[Array, Array]]:
        """Batches of pairs from up to `most` different rows of each cluster, those with one of the two rows first."""
        sides = []
        for row in self._rows:
            rows = np.append(row, np.flatnonzero(self._cluster_of == self._cluster_of[row]))
            sides.append(ids(rows[np.sort(np.unique(self._record_of[rows], return_index=True)[1])[:most]]))
        these, those = sides
        yield these, np.full(len(these), those[0])
        step = max(PAIRS_PER_BATCH // len(those), 1)
        for start in range(0, len(these), step):
            some = these[start : start + step]
            yield np.repeat(some, len(those) - 1), np.tile(those[1:], len(some))

    def _answers(self, duplicate: bool) -> Array:
        return np.asarray(self._run.labelled_rows[self._run.labels.duplicate == duplicate])

    def _pair(self, a: int, b: int) -> str:
        return f"{self._id(a)} and {self._id(b)}"


def _verdict(outcome: Leaf) -> str:
    if outcome.name == "identical":
        return "identical"
    return f"{outcome.verdict} by {outcome.name}, with probability {outcome.probability:g}"


def _shortest_path(ends: Array, first: int, last: int, nodes: int) -> list[tuple[int, int, int]]:
    """The steps from `first` to `last`, each an edge's place in `ends` with its two nodes. Earlier edges win ties."""
    starts, stops = ends.ravel(), ends[:, ::-1].ravel()
    order = np.argsort(starts, kind="stable")
    sorted_starts, reached_by, frontier = starts[order], np.full(nodes, -1), np.array([first])
    while len(frontier) and reached_by[last] < 0:
        bounds = zip(*(np.searchsorted(sorted_starts, frontier, side) for side in ("left", "right")), strict=True)
        steps = np.sort(np.concatenate([order[low:high] for low, high in bounds]))
        steps = steps[(reached_by[stops[steps]] < 0) & (stops[steps] != first)]
        frontier, firsts = np.unique(stops[steps], return_index=True)
        reached_by[frontier] = steps[firsts]
    path, node = [], last
    while (step := int(reached_by[node])) >= 0:
        path.append((step // 2, int(starts[step]), node))
        node = int(starts[step])
    return path[::-1]
