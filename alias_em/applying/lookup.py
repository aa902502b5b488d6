"""One record at a time: is it in the list already?"""

import copy
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from alias_em.applying.adding import Addition
from alias_em.applying.job import Job
from alias_em.applying.lookup_answers import LookupAnswers
from alias_em.applying.result import Result
from alias_em.data.arguments import as_list
from alias_em.options import JobOptions
from alias_em.outputs.clustered import Clustered
from alias_em.rules.drift import DriftError, check_columns, check_run, is_thin, needs_check
from alias_engine.execution import run
from alias_engine.io.column_names import respelt
from alias_engine.io.table import Table
from alias_engine.language.rules import DUPLICATE_FROM, Leaf, Or, RuleSet, without_caps
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import judge_pairs
from alias_engine.planning.lookup_keys import Key, Postings, keys_for
from alias_similarity.columns.placeholders import is_placeholder
from alias_similarity.errors import AliasError, unknown
from alias_similarity.fields import Column, quoted
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Ragged, ids
from alias_similarity.runtime.compiled import in_parallel
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.texts import Texts

MOST_WITHOUT_KEYS = 100_000  # records that each lookup may have to be compared with
_MOST_CHECKED = 50
ANSWER = "answer"


@dataclass(frozen=True)
class Match:
    """A row of the list that a looked-up record is a duplicate of."""

    id: str
    probability: float
    rule: str  # a leaf's line, "identical", "always", or "answer" for the user's own label
    record: Mapping[str, str]  # the row as written, without its id


@checks_keywords
class Index:
    """A list, or a `Result`, held in memory for lookups. Threads may share it.

    `data` is the list or the result, and the `options` are described in `JobOptions`. Records are scored by the
    frequencies of the list as it was given, whatever is added later.
    """

    def __init__(self, data: Any, **options: Unpack[JobOptions]) -> None:
        checked = isinstance(data, Result | Addition) and not {"rules", "project"} & set(options)
        if checked:
            options |= {"rules": data.rules, "project": data.project}
        if isinstance(data, Clustered):
            if data.dataset.is_link:
                raise AliasError("An index is over one list. Make it of the list that records are to be found in.")
            options.setdefault("id", data.dataset.id_column)
            options["ignore"] = [*as_list(options.get("ignore")), *data.dataset.ignore, *data.added_columns.values()]
        job = Job(data, None, **options)
        self._judge = Judge(job.rules, job.records)  # only ever copied, which is quicker than reading the rules again
        self._whole, self._dataset = job.records, job.dataset
        rows = job.records.rows
        if not checked and needs_check(job.rules, job.records):
            check_columns(job.rules, job.records, job.dataset.title)
            check_run(run(job.rules, job.records, job.labels, reporter=job.reporter), job.dataset.title)
        with job.reporter.step("Indexing"):
            keys = keys_for(job.rules, job.records)
            if keys == [Key()] and len(job.records) > MOST_WITHOUT_KEYS:
                raise AliasError(
                    f"{job.text.origin}: some rule has no key, so each lookup would read all {len(job.records):,} "
                    'records. Add a line such as candidates = [same("a", "b")], or let `learn` write one.'
                )
            self._postings = Postings(keys, job.records)
            self._warm_up()
        self._rows_of = Ragged.of_owners(rows.record_of_row, np.arange(len(job.dataset)), len(job.records))
        self._answers = LookupAnswers(job.labels, job.dataset, self._judge, self._rows_of)
        for note in job.notes:
            job.reporter.say(note)
        self._id_hashes = np.sort(job.dataset.ids.hashes())
        self._added: list[tuple[str, dict[str, str]]] = []  # they are numbered on from the list's records
        self._added_ids: set[str] = set()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._dataset) + len(self._added)

    def __contains__(self, record: Mapping[str, Any]) -> bool:
        return bool(self.find(record))

    def find(self, record: Mapping[str, Any]) -> list[Match]:
        """The rows that the rules call duplicates of a `record`, the likeliest first.

        The record maps column names to values. A column left out is blank.
        """
        values = self._as_text(record)
        one = self._reading([values], ids([]))
        answers = self._answers.about(values, int(one.rows.fingerprints[0]))
        near = self._postings.holders(self._postings.signatures(one))
        judged = self._judged(values, near) if len(near) else []
        if len(judged) > 1 and is_thin(self._judge.rules, one):
            self._check_one_entity([record for _, _, record, _ in sorted(judged, reverse=True)[:_MOST_CHECKED]])
        if not judged and not any(answers.values()):
            self._check_has_key(one)
        found = [(1.0, np.inf, row, ANSWER) for row, answer in answers.items() if answer]
        found += [
            (probability, rank, row, rule)
            for probability, rank, record, rule in judged
            for row in self._rows(record)
            if row not in answers
        ]
        return [
            Match(id, probability, rule, own)
            for probability, _, row, rule in sorted(found, key=lambda each: (-each[0], -each[1], each[2]))
            for id, own in [self._row(row)]
        ]

    def add(self, record: Mapping[str, Any]) -> str:
        """Take in a `record`, given as for `find`, whether or not it has a match, and return its id."""
        values, id_column = self._as_text(record), self._dataset.id_column
        signatures = self._postings.signatures(self._reading([values], ids([])))
        with self._lock:
            id = values[id_column].strip() if id_column else str(len(self) + 1)
            if not id:
                raise AliasError(f'A new record needs an id in "{id_column}".')
            wanted = Texts.of([id]).hashes()[0]
            if id in self._added_ids or wanted in self._id_hashes[self._id_hashes.searchsorted(wanted) :][:1]:
                raise AliasError(f'The index has a record with the id "{id}" already.')
            self._added.append((id, {name: values[name] for name in self._dataset.columns}))
            self._added_ids.add(id)
            self._postings.enter(len(self._whole) + len(self._added) - 1, signatures)
        return id

    def _warm_up(self) -> None:
        """Load the kernels and index the frequencies, which happens on their second use, so that no lookup waits."""
        first = ids(np.arange(min(len(self._whole), 1)))
        for one in (self._reading([], first), self._reading([], first)):
            in_parallel(partial(one.score, left=first, right=first), self._judge.rules.calls())
            judge_pairs(Judge(self._judge.rules, one), first, first, DUPLICATE_FROM)

    def _judged(self, values: Mapping[str, str], near: Ids) -> list[tuple[float, float, int, str]]:
        """The probability, rank, record and rule of each match."""
        listed, added = np.split(near, [near.searchsorted(len(self._whole))])
        records = self._reading([values, *(self._added[each - len(self._whole)][1] for each in added)], listed)
        partners = records.rows.record_of_row[1:]
        judge, distinct = copy.copy(self._judge), ids(np.unique(partners))
        judge.records = records
        matches = judge_pairs(judge, np.zeros_like(distinct), distinct, DUPLICATE_FROM).matches
        outcomes = (judge.outcomes[place] for place in matches.outcomes.tolist())
        decided = dict(zip(matches.right.tolist(), zip(outcomes, matches.ranks.tolist(), strict=True), strict=True))
        return [
            (found[0].probability, found[1], record, found[0].name)
            for record, partner in zip([*added.tolist(), *listed.tolist()], partners.tolist(), strict=True)
            if (found := decided.get(partner))
        ]

    def _check_has_key(self, one: Records) -> None:
        """Stop if a nearly empty record has no value for any key.

        Finding nothing would pass for "not in the list", though the candidates could not look.
        """
        rules, first = self._judge.rules, ids([0])
        if not (rules.candidates and is_thin(rules, one)):
            return
        if not Batch(one, first, first).holds(without_caps(Or(rules.candidates)))[0]:
            used = RuleSet(Leaf("distinct", 0), candidates=rules.candidates).columns()
            lacking = [quoted(name) for name in used if one.values(Column(name)).codes[0] < 0]
            raise DriftError(
                f"This record has too few values to be looked up. Give {' or '.join(lacking or ['more'])}."
            )

    def _check_one_entity(self, matched: list[int]) -> None:
        """Stop if a nearly empty record matches unrelated rows.

        The rules never saw so empty a record. Its matches count only if most are duplicates of the first.
        """
        rows = [self._row(self._rows(record)[0])[1] for record in matched]
        judge = copy.copy(self._judge)
        judge.records = self._reading(rows, ids([]))
        others = judge.records.rows.record_of_row[1:]
        outcomes = judge.decide(judge.batch(np.zeros_like(others), others), shortcut=False)
        if np.mean(judge.probabilities[outcomes] >= DUPLICATE_FROM) < 0.5:
            raise DriftError(
                "This record has too few values to tell whose it is: it fits rows that are not duplicates of each "
                "other. Give more of its columns."
            )

    def _reading(self, given: Sequence[Mapping[str, str]], listed: Ids) -> Records:
        """The given records, and then some of the list's."""
        rows, columns = self._whole.rows, {}
        real = self._whole.schema.treat_as_value
        for name, texts in rows.columns.items():
            own = (values[name].strip() for values in given)
            columns[name] = Texts.of(
                "" if is_placeholder(text) and text not in real.get(name, ()) else text for text in own
            )
            if len(listed):
                columns[name] = columns[name].followed_by(texts.take(rows.first_rows.take(listed)))
        return self._whole.reading(DistinctRows.of(columns))

    def _rows(self, record: int) -> list[int]:
        """The rows of a record. Added rows are numbered on from the list's."""
        added = record - len(self._whole)
        return [len(self._dataset) + added] if added >= 0 else self._rows_of[record].tolist()

    def _row(self, row: int) -> tuple[str, dict[str, str]]:
        if row >= len(self._dataset):
            id, values = self._added[row - len(self._dataset)]
            return id, dict(values)
        return self._dataset.id_of(row), self._dataset.row(row)

    def _as_text(self, record: Mapping[str, Any]) -> dict[str, str]:
        """A record's values as text. Those of other types are spelt as they would be in a table."""
        if not hasattr(record, "items"):
            raise AliasError(f"A record is a mapping from columns to values, not {type(record).__name__}.")
        values = dict.fromkeys(self._dataset.tables[0].names, "")
        names = [str(written).strip() for written, _ in record.items()]
        for name, (_, value) in zip(respelt(names, values), record.items(), strict=True):
            if name not in values:
                raise AliasError(unknown("column", name, values))
            if isinstance(value, str) or type(value) is int:
                values[name] = str(value)
            elif value is not None:
                try:
                    column = pa.array([value], from_pandas=True)
                except pa.ArrowException as error:
                    raise AliasError(f'The value of "{name}" cannot be read: {error}') from error
                values[name] = "" if column.null_count else Table(pa.table({name: column}), None, "").row(0)[name]
        return values
