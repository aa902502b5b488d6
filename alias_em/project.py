"""The project folder: rules.txt, its earlier versions, the labels, and what was learned from."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from alias_em.label_store import LabelStore
from alias_em.rules_file import Location, Rules
from alias_engine import rules as engine
from alias_engine.files import replacing
from alias_similarity.errors import AliasError
from alias_similarity.fields import quoted
from alias_similarity.similarity import Similarity

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    """What a project remembers, so that it need not be said twice."""

    columns: list[str] = field(default_factory=list)
    link: engine.LinkMode | None = None
    id: str | None = None
    ignore: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    within: list[str] = field(default_factory=list)
    right_columns: dict[str, str] = field(default_factory=dict)
    function_files: list[str] = field(default_factory=list)  # named in messages, never run from here
    finished: bool = False


class Project:
    """Without a folder, nothing is written."""

    def __init__(self, folder: Location | None) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder and self.folder.exists() and not self.folder.is_dir():
            raise AliasError(f"{self.folder} is a file. A project is a folder.")
        self.labels = LabelStore(self.folder and self.folder / "labels.sqlite")
        self.settings = self._read_settings()
        self._unsaved_rules: Rules | None = None

    def remember(self, settings: Settings) -> None:
        self.settings = settings
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / "project.json") as draft:
                text = json.dumps({"format": FORMAT, **asdict(settings)}, ensure_ascii=False, indent=2)
                draft.write_text(text + "\n", encoding="utf-8")

    def check_mode(self, linking: bool) -> None:
        if self.settings.columns and linking != bool(self.settings.link):
            purpose = "links two lists" if self.settings.link else "is for one list"
            raise AliasError(f"The project {self.folder} {purpose}. Name another with --project.")

    def check_columns(self, columns: list[str], title: str, id_column: str | None) -> None:
        """Answers are matched to rows by their values, so the list must keep the columns that they have."""
        stored = self.settings.columns
        lacks = [name for name in stored if name not in (*columns, id_column, *self.settings.ignore)]
        if lacks and self.labels.all():
            raise AliasError(
                f"{title} does not fit the project {self.folder}: it has no column {', '.join(map(quoted, lacks))}. "
                "Name another project with --project."
            )

    def rules(self) -> Rules | None:
        if self.folder and (self.folder / "rules.txt").exists():
            return Rules.load(self.folder / "rules.txt")
        return self._unsaved_rules

    def require_rules(self) -> Rules:
        if rules := self.rules():
            return rules
        place = f"The project {self.folder} has no rules yet." if self.folder else "There are no rules to apply."
        raise AliasError(f"{place} Run `learn` first, or name a --project or a --rules file.")

    def save_rules(self, rules: Rules) -> Path | None:
        """Make these the current rules. Returns where the ones they replace are kept."""
        if not self.folder:
            self._unsaved_rules = rules
            return None
        kept = None
        if (earlier := self.rules()) and earlier != rules:
            (history := self.folder / "history").mkdir(exist_ok=True)
            numbers = [int(path.stem[6:]) for path in history.glob("rules-*.txt") if path.stem[6:].isdecimal()]
            earlier.save(kept := history / f"rules-{max(numbers, default=0) + 1:04}.txt")
        rules.save(self.folder / "rules.txt")
        return kept

    def parse(self, rules: Rules, functions: Sequence[Similarity]) -> engine.Rules:
        try:
            return rules.parse(functions)
        except AliasError as error:
            if "--functions" in str(error) and (files := self.settings.function_files):
                raise AliasError(f"{error} This project was learned with --functions {' '.join(files)}") from None
            raise

    def _read_settings(self) -> Settings:
        if not self.folder or not (path := self.folder / "project.json").exists():
            return Settings()
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if (version := stored.pop("format")) != FORMAT:
                raise AliasError(f"{path} has format {version}. This alias-em reads {FORMAT}; upgrade it.")
            return Settings(**stored)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise AliasError(f"{path} is damaged ({error}). Delete it: the rules and answers are not in it.") from None
