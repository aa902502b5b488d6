"""One run on Spark: count, shuffle by signature and match, connect, then shuffle by component and cluster."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
from pyspark import cloudpickle

from alias_em.applying.job import Job
from alias_em.data.arguments import as_functions
from alias_em.options import JobOptions
from alias_em.project.answers import find_answers
from alias_em.project.label_store import Label
from alias_em.rules.drift import PairCounts, check_columns, check_pairs
from alias_em.rules.text import Rules
from alias_em.spark.answers import PartColumns
from alias_em.spark.census import Counts, ListSummary, picked, repeated, row_numbers
from alias_em.spark.connection import translated
from alias_em.spark.distributed_list import DistributedList, gathered
from alias_em.spark.reader import SparkReader
from alias_em.spark.result import SparkResult
from alias_em.spark.routing import worth_sending
from alias_em.spark.tasks import ALONE, Work
from alias_engine.clustering.linkage import components
from alias_similarity.errors import AliasError
from alias_similarity.records.frequencies import Tally
from alias_similarity.runtime.arrays import Array, Hashes, ids
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import combine
from alias_similarity.runtime.texts import Texts

Answers = dict[tuple[int, int], bool]


def apply(data: Any, right: Any, master: str | None, **options: Unpack[JobOptions]) -> SparkResult:
    """Run rules on a list, or on two to link them, with Spark's `master`."""
    with translated():
        options["functions"] = functions = as_functions(options.get("functions"))
        reader = SparkReader(master)
        # The rules are checked against a sample, which also shows how the columns are to be read.
        job = Job(data, right, read_sample=reader.read_sample, **options)
        check_columns(job.rules, job.records, job.dataset.title)
        distributed, step = reader.lists, job.reporter.step
        layout, labels = PartColumns.of(job.dataset, job.records.rows, distributed.sources), job.project.labels.all()
        # The left-out columns serve only to find the answers' rows.
        wide = distributed.parts(layout.compared, layout.id_column, layout.left_out if labels else {})
        parts = wide.map(lambda part: part.select(range(2 + len(layout.compared))))
        try:
            with step("Counting"):
                work = _counted(job, distributed, parts, cloudpickle.dumps([*job.text.functions, *functions]))
                answers, ties, notes = _answers(labels, layout, wide, work)
            with step("Comparing"):
                component, compared = _connected(distributed, parts, work, ties)
            with step("Clustering"):
                shared, tasks = (
                    distributed.context.broadcast(component),
                    distributed.tasks_for((component != ALONE).sum()),
                )
                wholes = gathered(parts.flatMap(lambda part: work.value.by_component(part, shared.value, tasks)), tasks)
                found = wholes.map(lambda whole: work.value.cluster(whole, answers)).collect()
        finally:
            wide.unpersist()
            distributed.release()
    if job.rules.is_learned:
        check_pairs(job.rules, sum((each.counts for each in found), PairCounts()), distributed.rows, job.dataset.title)
    pairs = wholes.map(lambda whole: work.value.result(whole, answers).pairs)
    return SparkResult(distributed, job.text, found, compared, pairs, [*job.notes, *notes])


def _counted(job: Job, distributed: DistributedList, parts: Any, functions: bytes) -> Any:
    """The broadcast `Work`. Ids are counted with the frequencies, as each must occur once in its list."""
    summary = ListSummary.of(job.records, job.dataset.sources, distributed.rows, distributed.sources)
    subjects, before, sources = (
        summary.subjects(job.rules.calls()),
        distributed.context.broadcast(summary),
        distributed.sources,
    )
    column, title = job.dataset.id_column, job.dataset.title

    def id_hashes(part: pa.Table) -> tuple[Hashes, Hashes]:
        texts = Texts.from_arrow(part["id"])
        if not texts.sizes().all():
            raise AliasError(
                f'{title}: row {row_numbers(part)[texts.sizes().argmin()] + 1} has a blank id in "{column}".'
            )
        return texts.hashes(), combine(texts.hashes(), sources.source_of(row_numbers(part)))

    def count(part: pa.Table) -> Iterator[Counts]:
        anywhere, in_own_list = id_hashes(part)
        for hashes in (anywhere[: None if sources.is_link else 0], in_own_list[: None if column else 0]):
            yield hashes, np.ones(len(hashes), np.uint32)
        yield from before.value.census.count_in(part, subjects)

    (on_both_sides, _), (twice, _), *counts = repeated(parts, count, len(subjects) + 2)
    if len(twice):
        first = twice[0]
        id = parts.flatMap(lambda part: part["id"].filter(id_hashes(part)[1] == first).to_pylist()).first()
        raise AliasError(f'{title}: the id "{id}" is repeated. Each row needs its own; or leave --id out.')
    summary = replace(summary, counts=dict(zip(subjects, counts, strict=True)))
    return distributed.context.broadcast(Work(summary, Rules(job.text.text, job.text.origin), functions, on_both_sides))


def _answers(labels: list[Label], layout: PartColumns, parts: Any, work: Any) -> tuple[Answers, Array, list[str]]:
    """The answers by their rows, the first rows of each one's two records, and notes on those that are not used."""
    if not labels:
        return {}, np.empty((0, 2), np.int32), []

    def pick(part: pa.Table) -> pa.Table:
        return part.take(to_arrow(layout.answered_rows(labels, part, work.value.summary.census.rows_of(part))))

    table = picked(parts, layout.width, pick)
    rows, places = work.value.summary.census.rows_of(table), row_numbers(table)
    found = find_answers(labels, layout.dataset(table), rows, places)
    answers, firsts = found.by_rows(), places[rows.first_rows[rows.record_of_row]]
    ties = firsts[np.array(list(answers), np.int64).reshape(-1, 2)]
    return {(int(places[a]), int(places[b])): answer for (a, b), answer in answers.items()}, ties, found.notes()


def _connected(distributed: DistributedList, parts: Any, work: Any, ties: Array) -> tuple[Array, int]:
    """For each record's first row, the first row that matches and answers connect it to, or ALONE."""
    size, keys = distributed.rows_per_task, work.value.keys
    counts = repeated(parts, lambda part: work.value.count_signatures(part), len(keys))
    kept, copies = worth_sending(keys, counts, size)
    shared = distributed.context.broadcast(Tally(*kept))
    # A record with several signatures goes to each task once, so few tasks take few copies.
    tasks = distributed.tasks_for(copies if distributed.rows > size else distributed.rows)
    met = gathered(parts.flatMap(lambda part: work.value.route(part, shared.value, size, tasks)), tasks)
    found = met.map(lambda table: work.value.connect(table)).collect()
    links = [(left, right) for left, right, _ in found]
    links.append((ids(ties[:, 0]), ids(ties[:, 1])))
    matches = sum(len(left) for left, _, _ in found)
    distributed.context.runJob(parts, lambda own: [work.value.check_coverage(part, matches) for part in own], [0])
    component, involved = components(distributed.rows, links), np.zeros(distributed.rows, np.bool_)
    for left, right in links:
        involved[left] = involved[right] = True
    component[~involved] = ALONE
    return component, sum(compared for _, _, compared in found)
