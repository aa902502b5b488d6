"""Pairwise precision, recall and F1 of a result against the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alias_em.data.arguments import Location
from alias_em.data.truth import UNKNOWN, entities
from alias_em.outputs.clustered import Clustered, Written
from alias_em.project.folder import Project
from alias_engine.io.table import Table
from alias_similarity.errors import AliasError
from alias_similarity.records.sources import Sources
from alias_similarity.runtime.database import to_arrow
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.keywords import checks_keywords


@dataclass(frozen=True)
class Evaluation:
    """A result's score against the truth, pair by pair.

    Of the `predicted_pairs`, `correct_pairs` are among the `true_pairs`. `precision` is their share of the predicted,
    `recall` their share of the true, and `f1` the harmonic mean of those. Of all the `rows`, the `rows_without_truth`
    are left out.
    """

    precision: float
    recall: float
    f1: float
    true_pairs: int
    predicted_pairs: int
    correct_pairs: int
    rows: int
    rows_without_truth: int

    def __str__(self) -> str:
        correct = self.correct_pairs
        lines = [
            f"precision  {self.precision:.4f}  ({correct:,} of {self.predicted_pairs:,} pairs found are right)",
            f"recall     {self.recall:.4f}  ({correct:,} of {self.true_pairs:,} true pairs are found)",
            f"F1         {self.f1:.4f}",
        ]
        if self.rows_without_truth:
            lines.append(f"{self.rows_without_truth:,} of {self.rows:,} rows are not in the truth, and are left out.")
        return "\n".join(lines)


@checks_keywords
def evaluate(output: Any, truth: Any, *, id: str | None = None, project: Location | None = None) -> Evaluation:
    """Score a `Result`, or its table or file, against a truth of `id,entity`. A link counts pairs across its lists.

    `output` is the result, and `truth` the table or file to score it by. `id` is the column that the truth's ids are
    of, by default the result's own or the `project`'s.
    """
    if isinstance(output, Clustered):
        output, id = output.to_arrow(), id or output.dataset.id_column
    written = Written(output)
    table, on_right = written.table, written.on_right
    clusters = table.texts(written.cluster_column)
    if not clusters.sizes().all():
        raise AliasError(f"{table.title}: row {np.argmin(clusters.sizes()) + 1} has no {written.cluster_column}.")
    names, tables = clusters.hashes(), [table]
    if on_right is not None:
        sides = [np.flatnonzero(~on_right), np.flatnonzero(on_right)]
        tables = [Table(table.arrow.take(to_arrow(rows)), None, table.title) for rows in sides]
        names = names[np.concatenate(sides)]
    id = id or Project(project).settings.id
    for each in tables:
        each.answer_to([id])
    entity = entities(truth, tables, id)
    known, sources = entity != UNKNOWN, Sources.of_sizes(map(len, tables))
    true, predicted, correct = (
        sources.count_pairs(np.flatnonzero(known), number(groups[known])[0])
        for groups in (combine(entity), names, combine(entity, names))
    )
    return Evaluation(
        precision=correct / predicted if predicted else 1.0,
        recall=correct / true if true else 1.0,
        f1=2 * correct / (true + predicted) if true + predicted else 1.0,
        true_pairs=true,
        predicted_pairs=predicted,
        correct_pairs=correct,
        rows=len(table),
        rows_without_truth=int((~known).sum()),
    )
