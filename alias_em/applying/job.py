"""Rules, a list and its labels, read and checked against each other."""

from collections.abc import Iterable
from typing import Any

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.dataset import TableReader, read_tables
from alias_em.data.locations import default_folder
from alias_em.data.placeholders import placeholder_notes
from alias_em.project.answers import find_answers
from alias_em.project.folder import Project
from alias_em.rules.text import Rules, as_rules
from alias_em.terminal.progress import reporter_for
from alias_engine.labels import Labels
from alias_similarity.errors import AliasError


class Job:
    """What a run needs: the rules, the list as they read it, and the project's answers. The options are `JobOptions`.

    With `read_sample`, only the sample that it returns is read, and answers are left to whoever holds the whole list.
    """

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
        read_sample: TableReader | None = None,
    ) -> None:
        self.reporter = reporter_for(quiet)
        self.notes: list[str] = []  # for the result's summary
        if isinstance(right, Rules):
            raise AliasError("Pass rules by name: apply(data, rules=rules).")
        self.project = project = Project.at(project or (default_folder(data) if rules is None else None))
        self.text = project.require_rules() if rules is None else as_rules(rules)
        self.rules = project.parse(self.text, as_functions(functions))
        if self.rules.link and right is None:
            raise AliasError(f"{self.text.origin} links two lists. Name the second list too.")
        with self.reporter.step("Reading"):
            tables = (read_sample or read_tables)(data, right, encoding)
            if rules is None:
                project.check_mode(linking=right is not None)
            self.dataset = project.dataset(tables, self.rules, id, as_list(ignore))
            self.records = self.dataset.records_for(self.rules)
        self.notes += [*self.dataset.notes, *placeholder_notes(self.rules, self.records.schema)]
        answers = find_answers([] if read_sample else project.labels.all(), self.dataset, self.records.rows)
        self.labels = Labels.of_rows(answers.by_rows(), self.records.rows.record_of_row)
        self.notes += answers.notes()
