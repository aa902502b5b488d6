"""A session's answers and skips, kept in step with the project's label store."""

from alias_em.data.dataset import Dataset
from alias_em.learning.transitivity import Pair
from alias_em.project.answers import RowPair, find_answers
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_similarity.records.distinct_rows import DistinctRows


class AnswerLog:
    """The project's answers whose rows are in one list, oldest first, and the pairs skipped in this session."""

    def __init__(self, project: Project, dataset: Dataset, rows: DistinctRows) -> None:
        self._project, self._dataset, self._rows = project, dataset, rows
        self.skipped: set[Pair] = set()
        self._moves: list[Pair | None] = []  # a skipped pair, or None for an answer
        self._load()

    def add(self, rows: RowPair, duplicate: bool) -> None:
        """Save the answer to a question."""
        if self._project.settings.finished:
            self._project.mark(finished=False)
        self._project.labels.add(label := Label.about(self._dataset, rows, duplicate, "answer"))
        self._labels.append(label)
        self._use(label, rows)
        self._moves.append(None)

    def skip(self, rows: RowPair) -> None:
        self.skipped.add(pair := self._records_of(rows))
        self._moves.append(pair)

    def undo(self) -> None:
        """Take back the last answer or skip."""
        if self._moves and (skipped := self._moves.pop()):
            self.skipped.remove(skipped)
            return
        if own := [label for label, _ in self.used if label.source == "answer"]:
            self._project.labels.remove(own[-1])
        self._load()

    def correct(self, rows: RowPair, duplicate: bool) -> None:
        """Save an answer that was not asked for."""
        self._project.labels.add(Label.about(self._dataset, (min(rows), max(rows)), duplicate, "correction"))
        self.refresh()

    def refresh(self) -> None:
        """Take in what others have saved to the project meanwhile."""
        if self._project.labels.all() != self._labels:
            self._load()

    def rows_for(self, pair: Pair) -> RowPair:
        """The rows to show for two records: those last answered about, or else the first of each."""
        asked = [rows for (_, rows), (each, _) in zip(self.used, self.history, strict=True) if each == pair]
        a, b = sorted(asked[-1] if asked else self._rows.first_rows[list(pair)].tolist())
        return a, b

    def _load(self) -> None:
        self._labels = self._project.labels.all()
        found = find_answers(self._labels, self._dataset, self._rows)
        self.used: list[tuple[Label, RowPair]] = []
        self.history: list[tuple[Pair, bool]] = []  # the same answers, by their records
        self.answered = 0  # questions, so not seeds or corrections
        for label, rows in found.used:
            self._use(label, rows)
        self.notes = found.notes()  # on the answers that cannot be used

    def _use(self, label: Label, rows: RowPair) -> None:
        self.used.append((label, rows))
        self.history.append((self._records_of(rows), label.duplicate))
        self.answered += label.source == "answer"

    def _records_of(self, rows: RowPair) -> Pair:
        a, b = sorted(self._rows.record_of_row[list(rows)].tolist())
        return a, b
