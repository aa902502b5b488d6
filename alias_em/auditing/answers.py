"""An audit's answers, in a file apart from the labels that train and bind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Self

from alias_em.data.dataset import Dataset
from alias_em.project.folder import Project
from alias_em.project.json_files import open_json, write_json
from alias_em.project.label_store import Label

FORMAT = 2
FILE = "audit-answers.json"


@dataclass(frozen=True)
class AuditAnswer:
    """One answer or skip in an audit, with the values and ids of both rows."""

    left: dict[str, str]
    right: dict[str, str]
    duplicate: bool | None  # None for a skip
    left_id: str = ""  # these are a `Label`'s, and blank in format 1
    right_id: str = ""
    id_column: str = ""

    @classmethod
    def about(cls, dataset: Dataset, rows: tuple[int, int], duplicate: bool | None) -> Self:
        own = Label.about(dataset, rows, False, "audit")
        return cls(dict(own.left), dict(own.right), duplicate, own.left_id, own.right_id, own.id_column)

    @property
    def key(self) -> frozenset[str]:
        """A key that is the same for every answer about two rows with these values."""
        return frozenset(self.as_label().values_as_json)

    def as_label(self) -> Label:
        return Label(self.left, self.right, bool(self.duplicate), "audit", self.left_id, self.right_id, self.id_column)


class AuditAnswers:
    """The file of a project's audit answers. If the project has no folder, they last as long as this object."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.folder and project.folder / FILE
        self._unsaved: list[AuditAnswer] = []

    def all(self) -> list[AuditAnswer]:
        if not (self._path and self._path.exists()):
            return self._unsaved
        with open_json(self._path, FORMAT, "Move it away to begin the audit again.") as content:
            return [AuditAnswer(**each) for each in content["answers"]]

    @contextmanager
    def changing(self) -> Iterator[list[AuditAnswer]]:
        """Yield the answers, with any from another session, as a list to edit. It is on disk when the block ends."""
        if not self._path:
            yield self._unsaved
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._project.lock:
            yield (answers := list(self.all()))
            write_json(self._path, FORMAT, {"answers": list(map(asdict, answers))})
