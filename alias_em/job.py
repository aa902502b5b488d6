"""Rules, a list and its labels, read and checked against each other."""

from collections.abc import Iterable
from typing import Any

from alias_em.arguments import Location, as_functions, as_list
from alias_em.dataset import read_tables
from alias_em.label_store import answers_in
from alias_em.locations import default_folder
from alias_em.project import Project
from alias_em.reporting import reporter_for
from alias_em.rules_file import Rules, as_rules
from alias_engine.table import Table
from alias_similarity.errors import AliasError


class Job:
    def __init__(
        self,
        data: Any,
        right: Any,
        *,
        rules: Rules | Location | None = None,
        project: Location | Project | None = None,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        functions: Any = (),
        encoding: str | None = None,
        quiet: bool = False,
    ) -> None:
        self.reporter = reporter_for(quiet)
        if isinstance(right, Rules):
            raise AliasError("Pass rules by name: apply(data, rules=rules).")
        self.project = project = Project.at(project or (default_folder(data) if rules is None else None))
        self.text = project.require_rules() if rules is None else as_rules(rules)
        self.rules = project.parse(self.text, as_functions(functions))
        if self.rules.link and right is None:
            raise AliasError(f"{self.text.origin} links two lists. Name the second list too.")
        with self.reporter.step("Reading"):
            tables = self._read(data, right, encoding)
            if rules is None:
                project.check_mode(linking=right is not None)
            self.dataset = project.dataset(tables, self.rules, id, as_list(ignore))
            self.records = self.dataset.records_for(self.rules)
        self._find_answers()

    def _read(self, data: Any, right: Any, encoding: str | None) -> list[Table]:
        return read_tables(data, right, encoding)

    def _find_answers(self) -> None:
        labels = self.project.labels.all()
        found = answers_in(labels, self.records.rows)
        self.answers = {pair: label.duplicate for pair, label in found}
        self.report_unused(len(labels), len(found))

    def report_unused(self, answers: int, used: int) -> None:
        if unused := answers - used:
            self.reporter.say(
                f"{unused:,} of the project's {answers:,} answers are about rows that this list lacks "
                "or cannot tell apart."
            )
