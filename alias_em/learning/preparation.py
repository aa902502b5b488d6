"""Prepares a list for learning: reads it, infers its columns' kinds, and has the project remember the settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alias_em.data.column_pairing import pair_by_content
from alias_em.data.dataset import Dataset, TableReader, read_tables
from alias_em.learning.base_rules import base_rules_and_settings
from alias_em.learning.features import default_calls
from alias_em.project.folder import Project, Settings
from alias_em.project.label_exchange import add_labels, read_labels
from alias_em.project.label_store import LabelStore
from alias_em.project.row_finder import RowFinder
from alias_engine.language.rules import RuleSet
from alias_engine.progress import Reporter
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import ids
from alias_similarity.similarity import Similarity

MOST_RECORDS = 2_000_000


@dataclass(frozen=True)
class Prepared:
    """What a session learns from."""

    dataset: Dataset
    records: Records
    base: RuleSet  # all that the user decided, and nothing learned


Sampling = Callable[[Prepared, LabelStore, Sequence[Similarity], int], Prepared]
"""Picks the records to learn from, given those that were read, the answers, the user's functions and the seed."""


def even_sample(read: Prepared, labels: LabelStore, functions: Sequence[Similarity], seed: int) -> Prepared:
    """Every record or, of a list too long to prepare every function on, an even sample and the answered records.

    The sample keeps the same share of the duplicate pairs as of the coincidences, and so teaches the same thresholds.
    """
    records = read.records
    if len(records) <= MOST_RECORDS:
        return read
    drawn = records.rows.fingerprints <= MOST_RECORDS / len(records) * 2.0**64
    answered = RowFinder(labels.all(), read.dataset, records.rows).candidates()
    drawn[records.rows.record_of_row[answered]] = True
    return replace(read, records=Records(records.rows.keep(ids(np.flatnonzero(drawn))), records.schema, records.kinds))


@dataclass(frozen=True)
class Lists:
    """One list or two, with how to read and sample them. `Session` accepts this in place of `data` and `right`."""

    data: Any
    right: Any = None
    read: TableReader = read_tables
    sample: Sampling = even_sample


def prepare(
    lists: Lists,
    project: Project,
    given: Settings,
    *,
    functions: Sequence[Similarity],
    seed_pairs: Any,
    seed: int,
    encoding: str | None,
    reporter: Reporter,
) -> Prepared:
    """Read the lists under the settings `given` for this run. The project changes only if all of it succeeds."""
    base, settings = base_rules_and_settings(project, given, functions)
    with reporter.step("Reading"):
        tables = lists.read(lists.data, lists.right, encoding)
        project.check_mode(linking=lists.right is not None)
        project.name_columns(tables, settings.id, base)
        paired = base.right_columns
        if lists.right is not None and not project.settings.columns:
            paired = pair_by_content(tables[0], tables[1], paired, [settings.id, *settings.ignore])
        present = [name for table in tables for name in table.names]
        ignore = [name for name in settings.ignore if name in (*given.ignore, *present)]
        dataset = Dataset(tables, settings.id, ignore, paired)
        project.check_columns(dataset, functions)
        kinds = {name: kind for name, kind in base.schema.kinds.items() if name in (*given.kinds, *present)}
        base = replace(base, schema=replace(base.schema, kinds=kinds))
        sample = lists.sample(Prepared(dataset, dataset.infer_records(base), base), project.labels, functions, seed)
    dataset, records = sample.dataset, sample.records
    default_calls(records, functions)  # so that a mistake in them is met before anything is saved
    seeds = [] if seed_pairs is None else read_labels(seed_pairs, dataset)
    finished = not seeds and _stays_finished(project.settings, given, settings)
    project.remember(
        replace(settings, columns=list(dataset.columns), right_columns=dataset.right_columns, finished=finished)
    )
    add_labels(seeds, project.labels)
    return replace(sample, base=replace(base, schema=records.schema, right_columns=dataset.right_columns))


def _stays_finished(saved: Settings, given: Settings, merged: Settings) -> bool:
    """Whether finished rules still stand. Only looking at a project, as the page does, leaves them finished."""
    reshaped = given.kinds or given.within or given.right_columns or set(given.ignore) - set(saved.ignore)
    return saved.finished and not reshaped and merged.link == saved.link
