"""New rows added to an earlier output, without comparing its rows with each other again."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from alias_em.applying.result import Result
from alias_em.data.arguments import as_functions, as_list
from alias_em.data.dataset import Dataset, used_columns
from alias_em.data.locations import only_project
from alias_em.data.placeholders import placeholder_notes, with_placeholders
from alias_em.options import JobOptions
from alias_em.outputs.clustered import Written
from alias_em.outputs.stable_ids import Changes, carry_ids
from alias_em.outputs.updating import EarlierOutput, Lineage, Updatable
from alias_em.project.answers import find_answers
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_em.project.row_finder import RowFinder
from alias_em.rules.drift import check_columns, check_pairs, count_pairs
from alias_em.rules.text import Rules, as_rules
from alias_em.terminal.progress import reporter_for
from alias_engine.incremental import NEW, add_rows
from alias_engine.io.table import Table
from alias_engine.language import rules as engine
from alias_engine.matching.judge import Judge
from alias_engine.planning.lookup_keys import keys_for, sharing
from alias_similarity.errors import AliasError
from alias_similarity.fields import quoted
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Array, Ids, Scores, ids
from alias_similarity.runtime.compiled import meanwhile
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import warm_up
from alias_similarity.runtime.keywords import checks_keywords


class Addition(Updatable):
    """The outcome of `add`: the old rows and then the new, each with its cluster."""

    def __init__(
        self,
        dataset: Dataset,
        rules: Rules,
        project: Project,
        cluster_ids: Array,
        confidence: Scores,
        changes: Changes,
        counts: dict[str, int],
        notes: list[str],
        lineage: Lineage,
    ) -> None:
        super().__init__(dataset, cluster_ids, confidence)
        self.rules, self.project, self.changes, self.counts = rules, project, changes, counts
        self.notes, self._lineage = notes, lineage

    @cached_property
    def table(self) -> Any:
        """Every row, in the kind of table that the new rows came in, or in pandas for a file."""
        return self._marked(self._like_input(self.to_arrow()))

    def __repr__(self) -> str:
        counts = (f"{name:<22}{count:>11,}" for name, count in self.counts.items())
        return "\n".join([*counts, *self.notes, str(self.changes)])


@checks_keywords
def add(new: Any, to: Any, **options: Unpack[JobOptions]) -> Addition:
    """Compare `new` rows with each other and with an earlier output, whose clusters keep their rows and ids.

    `to` is that output: a file, a table or a result. The `options` are described in `JobOptions`; `encoding` is that
    of `new`. A result brings its own rules. Otherwise the project is, by default, the only one in the current folder.
    """
    reporter, encoding = reporter_for(options.get("quiet", False)), options.get("encoding")
    rules, project, id = options.get("rules"), options.get("project"), options.get("id")
    if isinstance(to, Result | Addition):
        id = id or to.dataset.id_column
        if rules is None and project is None:
            rules, project = to.rules, to.project
    project = Project.at(project or (only_project() if rules is None else None))
    text, id = project.require_rules() if rules is None else as_rules(rules), id or project.settings.id
    parsed = project.parse(text, as_functions(options.get("functions")))
    with reporter.step("Reading"):
        old, table = meanwhile(lambda: (EarlierOutput(to), Table.read(new, encoding, "the new rows")), warm_up)
        if parsed.link or old.on_right is not None:
            raise AliasError("`add` is for one list. For a link, run `apply` on both whole lists with --previous.")
        before = project.dataset([old.own], parsed, id, as_list(options.get("ignore")))
        whole = before.records_for(parsed)
        table.answer_to(old.own.names)
        if lacks := [name for name in [*used_columns(parsed), *filter(None, [id])] if name not in table.names]:
            raise AliasError(f"{table.title} has no column {', '.join(map(quoted, lacks))}, as {old.table.title} has.")
    stacked = Table(Dataset([old.own, table]).stacked(), table.source, f"{old.table.title} and then {table.title}")
    stacked.answer_to(old.own.names)
    rest = stacked.with_rows(stacked.arrow.slice(len(old)))  # with a blank for each column that it lacks
    rest.title = table.title
    new_rows = DistinctRows.of({name: rest.texts(name) for name in whole.rows.columns})
    whole = Records(whole.rows, with_placeholders(parsed, whole.schema, new_rows, lone=True), whole.kinds)
    fresh = whole.reading(new_rows)
    check_columns(parsed, fresh, table.title)

    def compare() -> Addition:
        dataset, labels = Dataset([stacked], id), project.labels.all()
        answered = RowFinder(labels, before, whole.rows).candidates() if labels else ids([])
        cluster_ids, confidence, changes, counts, notes = _join(parsed, old, whole, fresh, dataset, labels, answered)
        changes = replace(changes, sources=(table.source, old.table.source))
        notes = [*table.notes, *placeholder_notes(parsed, whole.schema), *notes]
        return Addition(dataset, text, project, cluster_ids, confidence, changes, counts, notes, old.lineage)

    with reporter.step("Comparing"):
        # Preparing to score any rows has the old list count its words, which keeps one core busy the longest.
        return meanwhile(compare, Judge(parsed, fresh).prepare)


def _join(
    rules: engine.RuleSet,
    old: EarlierOutput,
    whole: Records,
    fresh: Records,
    both: Dataset,
    labels: list[Label],
    answered: Array,
) -> tuple[Array, Scores, Changes, dict[str, int], list[str]]:
    """Cluster the new rows with the old. Only the old clusters that a new row could join are read again."""
    near, count = _clusters_of(sharing(keys_for(rules, whole), whole, fresh), answered, whole, old), fresh.row_count
    rows = DistinctRows.of(
        {name: texts.followed_by(whole.rows.columns[name].take(near)) for name, texts in fresh.rows.columns.items()}
    )
    places = np.concatenate([len(old) + np.arange(count), near])
    cluster_ids = np.append(old.cluster_ids, np.full(count, NEW))
    confidence = np.append(old.confidence, np.full(count, np.nan))
    read = both.tables[0].with_rows(both.tables[0].arrow.take(to_arrow(places)))
    read.sampled_from = len(both)
    answers = find_answers(labels, Dataset([read], both.id_column), rows, places)
    increment = add_rows(rules, whole, rows, cluster_ids[places], confidence[places], answers.by_rows())
    if rules.is_learned:
        check_pairs(rules, count_pairs(increment.run), len(both), "The list with its new rows", count)
    confidence[places], ties = increment.clusters.confidence, rows.fingerprints[rows.record_of_row]
    cluster_ids[places], changes = carry_ids(
        increment.clusters.of_row, cluster_ids[places], old.cluster_ids, ties, old.lineage.highest_id
    )
    retired = sum(len(parts) - 1 for parts in changes.merges.values())  # the clusters not read again keep their ids
    counts = {
        "rows": len(cluster_ids),
        "new rows": count,
        "  in earlier clusters": int((cluster_ids[len(old) :] <= old.cluster_ids.max(initial=0)).sum()),
        "pairs compared": increment.run.search.compared,
    }
    return (
        cluster_ids,
        confidence,
        replace(changes, kept=changes.kept + changes.retired - retired, retired=retired),
        counts,
        answers.notes(),
    )


def _clusters_of(records: Ids, rows: Array, whole: Records, old: Written) -> Array:
    """The old rows that share a cluster with one of these records or rows."""
    wanted = np.zeros(len(whole), np.bool_)
    wanted[records] = wanted[whole.rows.record_of_row[rows]] = True
    return np.flatnonzero(np.isin(old.cluster_ids, old.cluster_ids[wanted[whole.rows.record_of_row]]))
