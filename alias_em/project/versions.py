"""Every version of a project's rules: one numbered file each, and a log of how each came about."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from alias_em.project.json_files import open_json, write_json
from alias_em.rules.text import Rules

FORMAT = 1
How = Literal["learned", "proposed", "edited", "restored"]
"""Proposed rules were learned, and set aside so as not to overwrite a hand edit."""


@dataclass(frozen=True)
class Version:
    """One numbered version of a project's rules, with how and when it came about."""

    number: int
    rules: Rules
    how: How = "edited"
    note: str = ""
    saved: str = ""  # ISO 8601, in UTC

    def __repr__(self) -> str:
        when = f"{datetime.fromisoformat(self.saved).astimezone():%Y-%m-%d %H:%M}" if self.saved else ""
        return f"{self.number:>4}  {when:16}  {self.how} {self.note}".rstrip()


class History:
    """The versions of a project's rules.

    Without a folder, the versions last as long as this object. The project's lock guards it.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._unsaved: list[Version] = []

    def all(self) -> list[Version]:
        if not self._folder:
            return list(self._unsaved)
        log = self._read_log(self._folder / "log.json")
        paths = {int(path.stem[6:]): path for path in self._folder.glob("rules-*.txt") if path.stem[6:].isdecimal()}
        return [Version(number, Rules.load(paths[number]), *log.get(str(number), ())) for number in sorted(paths)]

    def add(self, text: str, how: How, note: str) -> Version:
        """Add a version and return it, unless the newest says the same."""
        versions = self.all()
        if versions and (versions[-1].rules.text, versions[-1].how) == (text, how):
            return versions[-1]
        number = versions[-1].number + 1 if versions else 1
        path = self._folder and self._folder / f"rules-{number:04}.txt"
        saved = datetime.now(UTC).isoformat(timespec="seconds")
        version = Version(number, Rules(text, str(path or f"version {number}")), how, note, saved)
        if not path:
            self._unsaved.append(version)
            return version
        path.parent.mkdir(parents=True, exist_ok=True)
        version.rules.save(path)
        log = {each.number: [each.how, each.note, each.saved] for each in [*versions, version]}
        write_json(path.with_name("log.json"), FORMAT, {"versions": log})
        return version

    @staticmethod
    def _read_log(path: Path) -> dict[str, Any]:
        if not path.exists():
            return {}
        with open_json(path, FORMAT, "Delete it: the versions are not in it.") as content:
            return {number: (how, note, saved) for number, (how, note, saved) in content["versions"].items()}
