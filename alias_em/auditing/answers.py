"""An audit's answers, in a file apart from the labels that train and bind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from alias_em.label_store import Label
from alias_em.project import Project
from alias_em.stored import store, stored

FORMAT = 1
FILE = "audit-answers.json"


@dataclass(frozen=True)
class Given:
    left: dict[str, str]
    right: dict[str, str]
    duplicate: bool | None  # None for a skip

    def as_label(self) -> Label:
        return Label(self.left, self.right, bool(self.duplicate), "audit")


class AuditAnswers:
    """Without a folder, they last as long as this object."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.folder and project.folder / FILE
        self._unsaved: list[Given] = []

    def all(self) -> list[Given]:
        if not (self._path and self._path.exists()):
            return self._unsaved
        with stored(self._path, FORMAT, "Move it away to begin the audit again.") as content:
            return [Given(**each) for each in content["answers"]]

    @contextmanager
    def changing(self) -> Iterator[list[Given]]:
        """The answers as they stand, with any from another session. The list is on disk when the block ends."""
        if not self._path:
            yield self._unsaved
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._project.lock:
            yield (answers := list(self.all()))
            store(self._path, FORMAT, {"answers": list(map(asdict, answers))})
