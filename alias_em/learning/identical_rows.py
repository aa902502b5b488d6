"""Rows that differ only in their id or a left-out column: which of them to ask about, and whether to join them.

They are one record, so the pool has no pair for them. They may be one thing entered twice, or two invoices.
"""

from collections.abc import Collection, Mapping

import numpy as np

from alias_em.data.dataset import Dataset
from alias_em.learning.imitation import short
from alias_em.learning.transitivity import Pair
from alias_em.project.row_finder import left_out_columns, marks
from alias_em.rules.identical import RARITY, SAME, which_rows
from alias_engine.language.printer import format_condition
from alias_engine.language.rules import And, Comparison, Condition, Not, RuleSet
from alias_engine.matching.judge import Judge
from alias_similarity.columns.inference import sample_of
from alias_similarity.fields import Column
from alias_similarity.kinds.date import DATE
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, ids
from alias_similarity.similarity import call
from alias_similarity.text.moments import have_times

_DUE_AT = (0, 30)  # answers in all
_PACE = 10  # answers for each further question, as these teach the committee nothing
_QUANTILES = (0.5, 0, 1, 0.25, 0.75, 0.125, 0.375, 0.625, 0.875)  # from the vaguest rows to the fullest
_AT_ONCE, _IF_ALL_NO, _IF_MIXED = 3, 5, len(_QUANTILES)

Said = Mapping[int, bool]
"""For some records, whether two of their rows are duplicates."""


class IdenticalRows:
    """The records whose rows the id or a left-out column tells apart. `base` has the user's own conditions."""

    def __init__(self, dataset: Dataset, records: Records, base: RuleSet) -> None:
        self._dataset, self._records = dataset, records
        asked = self._told_apart()
        if len(asked):
            judge = Judge(base, records)
            asked = asked[judge.filled[asked] > 0]
            asked = asked[~judge.batch(asked, asked).holds(judge.barred)] if judge.barred else asked
        rarity = self._rarity(asked)
        order = np.lexsort((records.rows.fingerprints[asked], rarity))
        self._ranked, self._rarities = asked[order], rarity[order]

    def __len__(self) -> int:
        return len(self._ranked)

    def __contains__(self, record: int) -> bool:
        return record in self._ranked

    def next_pair(self, said: Said, skipped: Collection[int], answers: int | None) -> Pair | None:
        """Two rows, if a question is due after this many `answers`. None says that no other pair is left."""
        wanted = sum(answers is None or answers >= each for each in _DUE_AT)
        if not all(said.values()):
            wanted = _IF_MIXED if any(said.values()) else _IF_ALL_NO
            wanted = wanted if answers is None else min(wanted, _AT_ONCE + answers // _PACE)
        if not len(self) or len(said) + len(skipped) >= wanted:
            return None
        places = [round(share * (len(self) - 1)) for share in _QUANTILES]
        if gap := self._gap(said):  # halve the range in which the answers turn from no to yes
            low, high = self._rarities.searchsorted(gap[0], "right"), self._rarities.searchsorted(gap[1])
            places = [int(low + high) // 2] * int(low < high) + places
        unasked = (each for each in self._ranked[places].tolist() if each not in said and each not in skipped)
        return None if (record := next(unasked, None)) is None else self._two_rows(record)

    def never(self, said: Said, any_yes: bool) -> Condition | None:
        """The condition that parts the identical rows which the answers do not support joining, if any."""
        if not said:
            return self._same() if len(self) and not any_yes else None
        if not (gap := self._gap(said)):
            return None if sum(said.values()) > len(said) / 2 else self._same()
        cut = next(each for digits in range(2, 18) if gap[0] < (each := short(sum(gap) / 2, digits)) <= gap[1])
        return self._same(Comparison(RARITY, "<", cut))

    def _same(self, *more: Condition) -> Condition:
        """`same` compares dates by their day, so any times of day are named too."""
        dates = [name for name, kind in self._records.schema.kinds.items() if kind == DATE]
        timed = [name for name in dates if have_times(sample_of(self._records.rows.sampled(name)))]
        parts = [*(Not(Comparison(call("seconds_apart", Column(name)), ">", 0)) for name in timed), *more]
        return And((SAME, *parts)) if parts else SAME

    def differing(self, pair: Pair) -> list[str]:
        """The columns in which two rows of one record differ."""
        dataset, (left, right) = self._dataset, map(self._dataset.row, pair)
        names = [name for name in left if left[name].strip() != right[name].strip()]
        return [*filter(None, [dataset.id_column]), *names]

    def _told_apart(self) -> Ids:
        dataset, rows = self._dataset, self._records.rows
        copied = rows.weights > 1
        if dataset.is_link or not (copied.any() and (dataset.id_column or left_out_columns(dataset, rows))):
            return ids([])  # in a link, identical rows of one list are never joined
        if dataset.id_column:
            return ids(np.flatnonzero(copied))
        own = np.flatnonzero(np.append(copied, False)[rows.record_of_row])
        of_row, records = marks(dataset, rows, own), rows.record_of_row[own]
        return ids(np.unique(records[of_row != of_row[own.searchsorted(rows.first_rows[records])]]))

    def _two_rows(self, record: int) -> Pair:
        own = np.flatnonzero(self._records.rows.record_of_row == record)
        first, second = sorted(own[np.unique(marks(self._dataset, self._records.rows, own), return_index=True)[1][:2]])
        return int(first), int(second)

    def _rarity(self, records: Ids) -> Array:
        return np.nan_to_num(self._records.score(RARITY, records, records)) if len(records) else np.empty(0)

    def _gap(self, said: Said) -> tuple[float, float] | None:
        """The two rarities between which a threshold fits the answers best, if it does better than their majority."""
        if len(set(said.values())) < 2:
            return None
        rarity, yes = self._rarity(ids(list(said))), np.array(list(said.values()))
        levels = np.unique(rarity).tolist()
        errors = [np.count_nonzero((rarity >= level) != yes) for level in levels]
        best = int(np.argmin(errors))
        return (levels[best - 1], levels[best]) if errors[best] < min(yes.sum(), (~yes).sum()) else None


def in_words(never: Condition | None, said: Said) -> str:
    """What the rules do with rows that only columns outside the comparison tell apart, and why."""
    why = f"you said yes to {sum(said.values())} of {len(said)} such pairs" if said else "no such pair was answered"
    rows = "Rows that differ only in their id or a left-out column"
    if never is None:
        return f"{rows} are joined: {why}."
    return f"{rows} stay apart{which_rows(never)}: {why}. The rules say so with `never = [{format_condition(never)}]`."
