"""An audit's answers, in a file apart from the labels that train and bind."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from alias_em.label_store import Label
from alias_engine.files import replacing
from alias_similarity.errors import AliasError

FORMAT = 1
FILE = "audit-answers.json"


@dataclass(frozen=True, eq=False)
class Given:
    left: dict[str, str]
    right: dict[str, str]
    duplicate: bool | None  # None for a skip

    def as_label(self) -> Label:
        return Label(self.left, self.right, bool(self.duplicate), "audit")


class AuditAnswers:
    """Without a folder, they last as long as this object."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE
        self.all = self._read()

    def replace(self, answers: list[Given]) -> None:
        """They are on disk when this returns."""
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as draft:
                stored = {"format": FORMAT, "answers": list(map(asdict, answers))}
                draft.write_text(json.dumps(stored, ensure_ascii=False) + "\n", encoding="utf-8")
        self.all = answers

    def _read(self) -> list[Given]:
        if not (path := self._path) or not path.exists():
            return []
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["format"] != FORMAT:
                raise AliasError(f"{path} has format {stored['format']}. This alias-em reads {FORMAT}; upgrade it.")
            return [Given(**each) for each in stored["answers"]]
        except (ValueError, TypeError, KeyError) as error:
            raise AliasError(f"{path} is damaged ({error}). Move it away to begin the audit again.") from None
