"""Whether a list still fits the rules that were learned on another. If it does not, the run stops.

No truth is needed to see strangers being joined: they share fewer words than duplicates do, and they contradict each
other, so that clustering parts them again. Learning records how often each happens, and later runs compare.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from alias_engine.execution import Run, run
from alias_engine.labels import Labels
from alias_engine.language.checksums import checksums, is_learned_list, is_unedited
from alias_engine.language.rules import DUPLICATE_FROM, LearnedOn, RuleSet
from alias_engine.matching.judge import ALWAYS, IDENTICAL
from alias_engine.matching.search import Matches
from alias_similarity.errors import AliasError
from alias_similarity.fields import ALL, Column, quoted
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Mask, Scores, ids
from alias_similarity.runtime.hashing import combine
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call
from alias_similarity.text.normalise import as_bare

_OVERLAP = Call(BUILT_INS["word_jaccard"], (ALL,))
_SAMPLED_RECORDS, _SAMPLED_PAIRS, _WEAK_SHARE = 10_000, 4000, 0.03
_NEVER_WEAK = 0.5  # an overlap that is no sign of strangers, however clean the first list was
_MOST_WEAK, _MOST_WEAK_OR_PARTED = 0.08, 0.15  # shares of the pairs, beyond those that learning saw
_DEVIATIONS = 3.5  # by which they must also be beyond chance
_FEWEST_ROWS, _LONGER = 20, 2
_WELL_FILLED, _EMPTIED, _MOST_LOST, _THIN = 0.3, 0.25, 0.2, 0.4
# Rules of format 1 record nothing. Only what no ordinary list shows is held against them.
_UNRECORDED = LearnedOn(rows=0, filled={}, pairs=100, weak_overlap=0.2, weak=0.3, parted=1)
_LEARN_AGAIN = "learn rules for this list with `learn DATA --labels N`. Earlier answers about its rows count towards N."


class DriftError(AliasError):
    """The list differs too much from the one that the rules were learned on."""


@dataclass(frozen=True)
class SharedValue:
    """The value that most of the weak pairs agree on."""

    pairs: float
    column: str
    text: str


@dataclass(frozen=True)
class PairCounts:
    """The pairs that the tree joins, and the doubtful ones among them. The counts of a list's parts add up."""

    joined: int = 0
    weak: float = 0  # they share fewer words than `weak_overlap`; estimated from a sample
    parted: int = 0  # clustering put them in different clusters
    shared: SharedValue | None = None

    def __add__(self, other: PairCounts) -> PairCounts:
        shared = max(filter(None, [self.shared, other.shared]), key=lambda each: each.pairs, default=None)
        return PairCounts(self.joined + other.joined, self.weak + other.weak, self.parted + other.parted, shared)


def with_record(rules: RuleSet, records: Records) -> RuleSet:
    """Newly learned rules with their `learned_on`."""
    filled = {name: round(share, 2) for name, share in _filled(records).items()}
    record = LearnedOn(max(records.row_count, records.size_of_list), filled, checksums=checksums(rules, records))
    outcome = run(replace(rules, learned_on=record), records, Labels.of({}))
    joined, together = _by_tree(outcome)
    if len(joined):
        overlaps = np.sort(_overlaps(records, *_sample(records, joined)))
        low = min(math.floor(overlaps[int(_WEAK_SHARE * len(overlaps))] * 100) / 100, _NEVER_WEAK)
        weak, parted = (round(float(np.mean(each)), 3) for each in (overlaps < low, ~together))
        record = replace(record, pairs=len(joined), weak_overlap=low, weak=weak, parted=parted)
    return replace(rules, learned_on=record)


def check_columns(rules: RuleSet, records: Records, title: str) -> None:
    """Stop if columns that the rules rest on have arrived blank."""
    if records.row_count < _FEWEST_ROWS or not (emptied := _emptied_columns(rules, records)):
        return
    then = rules.learned_on.filled if rules.learned_on else {}
    changes = [
        f"{quoted(name)} is filled in {share:.0%} of the rows" + (f", and was in {then[name]:.0%}" if then else "")
        for name, share in emptied.items()
    ]
    raise DriftError(
        f"{title} does not fit {rules.origin}: {'; '.join(changes)}. Without these values the rules would join "
        f"strangers or miss duplicates. Export the list again with them, or {_LEARN_AGAIN}"
    )


def _emptied_columns(rules: RuleSet, records: Records) -> dict[str, float]:
    """The columns that matter to the rules and have lost most of their values, each with the share that is left."""
    if not needs_check(rules, records):
        return {}
    now, named = _filled(records), (rules if rules.link else replace(rules, rank_by=None)).columns()
    if not rules.learned_on:  # the learner names no column that has no values
        return {name: 0 for name in named if not now.get(name, 1)}
    then = {name: share for name, share in rules.learned_on.filled.items() if name in now}
    emptied = [name for name, share in then.items() if share >= _WELL_FILLED and now[name] < _EMPTIED * share]
    lost = sum(then[name] - now[name] for name in emptied) > _MOST_LOST * sum(then.values())
    return {name: now[name] for name in emptied if name in named or (lost and rules.uses_whole_record)}


def is_thin(rules: RuleSet, one: Records) -> bool:
    """Whether a single record lacks a good part of the values that the rules were learned on."""
    if not (then := rules.learned_on and rules.learned_on.filled):
        return False
    lost = sum(share for name, share in then.items() if name in one.kinds and one.values(Column(name)).codes[0] < 0)
    return lost >= _THIN * sum(then.values())


def needs_check(rules: RuleSet, records: Records) -> bool:
    """Whether these are learned rules on another list than the one that they were learned on."""
    return rules.is_learned and not is_learned_list(rules, records)


def check_run(outcome: Run, title: str) -> None:
    """Stop if a run's pairs show that the list, named `title`, no longer fits the rules."""
    rules, records = outcome.judge.rules, outcome.judge.records
    if needs_check(rules, records):
        check_pairs(rules, count_pairs(outcome), records.row_count, title)


def count_pairs(outcome: Run) -> PairCounts:
    """Count the pairs that a run's tree joins, and from a sample the doubtful ones among them."""
    records, (joined, together) = outcome.judge.records, _by_tree(outcome)
    if not len(joined):
        return PairCounts()
    left, right = _sample(records, joined)
    weak = _overlaps(records, left, right) < (outcome.judge.rules.learned_on or _UNRECORDED).weak_overlap
    scale = len(joined) / len(left)
    shared = _shared_value(records, left[weak], right[weak], scale)
    return PairCounts(len(joined), scale * int(weak.sum()), int((~together).sum()), shared)


def check_pairs(rules: RuleSet, counts: PairCounts, rows: int, title: str, new_rows: int | None = None) -> None:
    """Stop if far more of the joined pairs are doubtful than at learning, unless an edit may be the cause.

    The pairs are those of a list with so many `rows`, or of its `new_rows`.
    """
    then = rules.learned_on or _UNRECORDED
    if not (counts.joined and then.pairs):
        return
    weak = _excess(counts.weak / counts.joined, min(counts.joined, _SAMPLED_PAIRS), then.weak, then.pairs)
    parted = _excess(counts.parted / counts.joined, counts.joined, then.parted, then.pairs)
    doubtful = 1 - (1 - weak) * (1 - parted)
    longer = rows / then.rows if then.rows and rows >= _LONGER * then.rows else None
    margin = 0.5 if longer else 1  # chance matches are known to grow with the length, so less evidence will do
    is_usual = weak <= margin * _MOST_WEAK and doubtful <= margin * _MOST_WEAK_OR_PARTED
    if is_usual or not (longer or counts.shared or is_unedited(rules)):
        return
    expected = (then.weak + then.parted) * then.pairs * (new_rows or rows) / then.rows if then.rows else 0
    if not longer and counts.weak + counts.parted <= expected:  # no more strangers a row, only fewer duplicates
        return
    message = f"{title} does not fit {rules.origin}: about {doubtful:.0%} of the pairs joined here look like strangers."
    if longer:
        message += f" It has {rows:,} rows, {longer:.0f} times as many as the rules were learned on."
    advice = "To fix that,"
    if shared := counts.shared:
        message += f" Many share only little more than the value {quoted(shared.text)} in {quoted(shared.column)}."
        advice = "If that stands for a blank, add it to treat_as_missing. If not,"
    raise DriftError(f"{message} {advice} {_LEARN_AGAIN}")


def _excess(now: float, count: int, then: float, count_then: int) -> float:
    """The share of these pairs that are doubtful beyond the share at learning, or 0 if chance could explain it."""
    then = (then * count_then + 1) / (count_then + 1)
    deviation = math.sqrt(then * (1 - then) * (1 / count + 1 / count_then))
    return (now - then) / (1 - then) if now - then > _DEVIATIONS * deviation else 0.0


def _filled(records: Records) -> dict[str, float]:
    """For each column, the share of the records that have a value. In a link, that of the emptier list."""
    rows, sides = records.rows, []
    for side in rows.sources.split(np.arange(len(records))):
        if len(side) > _SAMPLED_RECORDS:  # drawn by content
            side = side[rows.fingerprints[side] < np.uint64(_SAMPLED_RECORDS / len(side) * 2**64)]
        sides += [rows.first_rows[side]] if len(side) else []

    def share(name: str, drawn: Ids) -> float:
        blanks = as_bare(Texts.of(["", *records.schema.treat_as_missing.get(name, ())])).hashes()
        return 1 - float(np.isin(as_bare(rows.columns[name].take(drawn)).hashes(), blanks).mean())

    return {name: min((share(name, drawn) for drawn in sides), default=0) for name in rows.columns}


def _by_tree(outcome: Run) -> tuple[Matches, Mask]:
    """The tree's duplicates, and which of them end in one cluster. In a link, only partners count."""
    judge, matches = outcome.judge, outcome.search.matches
    own = judge.probabilities >= DUPLICATE_FROM
    own[[judge.place(ALWAYS), judge.place(IDENTICAL)]] = False
    matches = matches[own.take(matches.outcomes) & (matches.left != matches.right)]
    together = outcome.together(matches.left, matches.right)
    return (matches[together], together[together]) if judge.records.rows.sources.is_link else (matches, together)


def _sample(records: Records, matches: Matches) -> tuple[Ids, Ids]:
    """A sample of the matches, drawn by content so that the order of the rows does not matter."""
    draws = combine(records.rows.fingerprints.take(matches.left) + records.rows.fingerprints.take(matches.right))
    drawn = np.argpartition(draws, min(_SAMPLED_PAIRS, len(draws) - 1))[:_SAMPLED_PAIRS]
    return matches.left[drawn], matches.right[drawn]


def _overlaps(records: Records, left: Ids, right: Ids) -> Scores:
    """How far the words of each pair overlap. Only the sampled rows are split into words."""
    few = records.reading(records.rows.of_records(np.append(left, right)), frozen=False)
    return np.nan_to_num(few.score(_OVERLAP, *map(ids, np.split(few.rows.record_of_row, 2))))


def _shared_value(records: Records, left: Ids, right: Ids, scale: float) -> SharedValue | None:
    """A value that half of these pairs agree on, though few pairs of the list do."""
    found = []
    for name in records.rows.columns if len(left) else ():
        values = records.values(Column(name))
        agreed = np.where(values.codes[left] == values.codes[right], values.codes[left], -1)
        codes, counts = np.unique(agreed[agreed >= 0], return_counts=True)
        if len(codes):
            code, share = codes[counts.argmax()], counts.max() / len(left)
            if share >= max(0.5, 1.5 * (values.counts[code] / values.rows) ** 2) and counts.max() >= _FEWEST_ROWS:
                row = records.rows.first_rows[left[agreed == code][0]]
                found.append(
                    SharedValue(scale * counts.max(), name, records.rows.columns[name][row].tobytes().decode())
                )
    return max(found, key=lambda each: each.pairs, default=None)
