"""What one server holds for all its tabs. The project folder is the truth: it is read again for each request."""

import threading
from dataclasses import dataclass
from typing import Any

import alias_em
from alias_em.auditing import AuditSession
from alias_em.browsing import Browser
from alias_em.editing import Editor
from alias_em.label_store import Label
from alias_em.learning.committee import load_libraries
from alias_em.locations import SUFFIX, default_folder
from alias_em.project import Project
from alias_em.result import Result
from alias_em.session import Session
from alias_em.terminal.reporter import reporting_to
from alias_em.web.tasks import Task
from alias_similarity.errors import AliasError

_REMEMBERED = ("kinds", "ignore", "within", "right_columns", "seed_pairs")  # by the project, once given


@dataclass
class Outcome:
    result: Result
    browser: Browser
    labels: list[Label]  # as they stood when it ran
    reranked: bool
    audit: AuditSession | None = None


class Workbench:
    def __init__(self, data: Any, right: Any, options: dict[str, Any]) -> None:
        self._lists, self._options = (data, right), dict(options)
        self._folder = self._options.pop("project", None) or default_folder(data) or f"list{SUFFIX}"
        # Take them in this order. Each guards the object of its name, so that a slow one holds up no other.
        self.session_lock, self.editor_lock, self.outcome_lock = (threading.RLock() for _ in range(3))
        self.learning, self.running = Task(), Task()
        self.outcome: Outcome | None = None
        self.reopen()
        self._options = {name: value for name, value in self._options.items() if name not in _REMEMBERED}
        self.learning.start("Finding pairs to ask about", self.prepare)

    @property
    def project(self) -> Project:
        return self.session.project

    def reopen(self, **changes: Any) -> None:
        """Read the list again, with these further options for its session."""
        with self.session_lock, reporting_to(self.learning):
            session = Session(*self._lists, project=self._folder, **{**self._options, **changes})
            editor = Editor(*self._lists, project=session.project, functions=session.functions, session=session)
            self.session, self.editor = session, editor

    def prepare(self) -> None:
        with self.session_lock:
            self.session.question()
            load_libraries()

    def follow_the_rules(self) -> None:
        if self.session.outdated:
            self.reopen()

    def learn(self) -> None:
        with self.session_lock:
            self.follow_the_rules()
            self.session.finish()

    def run(self, rerank: bool) -> None:
        labels, own = self.project.labels.all(), self.session
        result = alias_em.apply(
            *self._lists, project=own.project, functions=own.functions, encoding=self._options.get("encoding")
        )
        outcome = Outcome(result, Browser(result, own.project), labels, rerank)
        self.running.check()
        self.outcome = outcome

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise AliasError("There is no result yet. Run the rules first.")
        return self.outcome

    def close(self) -> None:
        for task in (self.running, self.learning):
            task.cancel()
            task.wait(5)
