"""The project folder: rules.txt, its earlier versions, the labels, and what was learned from."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from alias_em.data.arguments import Location
from alias_em.data.dataset import Dataset, used_columns
from alias_em.project.json_files import open_json, write_json
from alias_em.project.label_store import LabelStore
from alias_em.project.versions import History, How, Version
from alias_em.rules.text import Rules
from alias_engine.io.table import Table
from alias_engine.language import rules as engine
from alias_engine.language.expressions import UnknownFunctionError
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
    """A project's rules, versions, answers and settings. Without a folder, nothing is written."""

    def __init__(self, folder: Location | None) -> None:
        self.folder = None if folder is None else Path(folder)
        if self.folder and self.folder.exists() and not self.folder.is_dir():
            raise AliasError(f"{self.folder} is a file. A project is a folder.")
        self.labels = LabelStore(self.folder and self.folder / "labels.sqlite")
        self.history = History(self.folder and self.folder / "history")
        self.settings = self._read_settings()
        self._unsaved_rules: Rules | None = None

    @classmethod
    def at(cls, place: Location | Project | None) -> Project:
        return place if isinstance(place, Project) else cls(place)

    def remember(self, settings: Settings) -> None:
        self.settings = settings
        if self.folder:
            write_json(self.folder / "project.json", FORMAT, asdict(settings))

    def mark(self, finished: bool) -> None:
        """Say whether learning is finished, and keep what another process may have remembered meanwhile."""
        with self.lock:
            saved = self._read_settings() if self.folder else self.settings
            self.settings = replace(saved if saved.columns else self.settings, finished=finished)
            if finished:  # the rules say these now, and may be edited
                self.settings = replace(self.settings, kinds={}, within=[])
            if self.settings != saved:
                self.remember(self.settings)

    def check_mode(self, linking: bool) -> None:
        if self.settings.columns and linking != bool(self.settings.link):
            purpose = "links two lists" if self.settings.link else "is for one list"
            raise AliasError(f"The project {self.folder} {purpose}. Name another with --project.")

    def check_columns(self, dataset: Dataset, functions: Sequence[Similarity] = ()) -> None:
        """Stop if a list lacks a column that the rules use, or may come to: it is taken for another list."""
        settings, needed = self.settings, self.settings.columns
        with suppress(AliasError):  # there are no rules yet, or they call functions that were not given
            needed = used_columns(self.require_rules().parse(functions))
        known = (*dataset.columns, dataset.id_column, *settings.ignore)
        if (lacks := [name for name in needed if name in settings.columns and name not in known]) and self.labels.all():
            raise AliasError(
                f"{dataset.title} does not fit the project {self.folder}: it has no column "
                f"{', '.join(map(quoted, lacks))}. Name another project with --project."
            )

    def name_columns(self, tables: Sequence[Table], id: str | None, rules: engine.RuleSet | None = None) -> None:
        """Have the lists answer to the names that the rules and the project know."""
        named = [*rules.schema.kinds, *rules.columns()] if rules else []
        tables[0].answer_to([*(named or self.settings.columns), id])
        tables[0].answer_to([*named, *self.settings.columns, id])
        for table in tables[1:]:
            table.answer_to([*(rules or self.settings).right_columns.values(), id])

    def dataset(
        self, tables: Sequence[Table], rules: engine.RuleSet, id: str | None, ignore: Iterable[str] = ()
    ) -> Dataset:
        """The lists as these rules see them. The project's ignored columns hold only if the rules name no columns."""
        self.name_columns(tables, id := id or self.settings.id, rules)
        remembered = [] if rules.schema.kinds else [name for name in self.settings.ignore if name in tables[0].names]
        used = used_columns(rules)
        paired = {name: other for name, other in rules.right_columns.items() if name in (*used, *tables[0].names)}
        return Dataset(tables, id, [*remembered, *ignore], paired)

    @property
    def has_rules(self) -> bool:
        return bool(self._unsaved_rules or (self.folder and (self.folder / "rules.txt").exists()))

    def rules(self) -> Rules | None:
        return Rules.load(self.folder / "rules.txt") if self.folder and self.has_rules else self._unsaved_rules

    def require_rules(self) -> Rules:
        if rules := self.rules():
            return rules
        place = f"The project {self.folder} has no rules yet." if self.folder else "There are no rules to apply."
        raise AliasError(f"{place} Run `learn` first, or name a --project or a --rules file.")

    def save_rules(self, rules: Rules, how: How = "edited", note: str = "") -> Version:
        """Make these the current rules. Those that they replace stay among the versions."""
        with self.lock:
            self.versions()
            version = self.history.add(rules.text, how, note)
            if self.folder:
                rules.save(self.folder / "rules.txt")
            else:
                self._unsaved_rules = rules
        return version

    def versions(self) -> list[Version]:
        """The versions of the rules, oldest first. A change to rules.txt by other means becomes one now."""
        with self.lock:
            current, in_force = self.rules(), [each for each in self.history.all() if each.how != "proposed"]
            if current and not (in_force and in_force[-1].rules == current):
                self.history.add(current.text, "edited", "in rules.txt")
            return self.history.all()

    def version(self, number: int) -> Version:
        for each in (versions := self.versions()):
            if each.number == number:
                return each
        raise AliasError(f"There is no version {number}. The project has {len(versions)}; `versions` lists them.")

    def restore(self, number: int) -> Version:
        return self.save_rules(self.version(number).rules, "restored", f"from version {number}")

    @cached_property
    def _file_lock(self) -> AbstractContextManager[Any]:
        assert self.folder
        return FileLock(self.folder / ".lock")

    @property
    def lock(self) -> AbstractContextManager[Any]:
        """The lock to hold from reading the rules to replacing them, against other threads and processes."""
        return self._file_lock if self.folder and self.folder.is_dir() else nullcontext()

    def parse(self, rules: Rules, functions: Sequence[Similarity]) -> engine.RuleSet:
        try:
            return rules.parse(functions)
        except UnknownFunctionError as error:
            if files := self.settings.function_files:
                raise AliasError(f"{error} This project was learned with --functions {' '.join(files)}") from None
            raise

    def _read_settings(self) -> Settings:
        if not self.folder or not (path := self.folder / "project.json").exists():
            return Settings()
        with open_json(path, FORMAT, "Delete it: the rules and answers are not in it.") as content:
            return Settings(**content)
