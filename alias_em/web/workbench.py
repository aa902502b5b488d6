"""What one server holds for all its tabs. The project folder is the truth: it is read again for each request."""

import gc
import threading
from dataclasses import dataclass, replace
from typing import Any

from alias_em import api
from alias_em.applying.explanation import Explanation
from alias_em.applying.result import Result
from alias_em.auditing import AuditSession
from alias_em.data.locations import UNNAMED, default_folder
from alias_em.editing import Editor
from alias_em.learning.committee import load_libraries
from alias_em.learning.session import Session
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_em.rules.nodes import walk
from alias_em.terminal.progress import reporting_to
from alias_em.web.browsing import Browser
from alias_em.web.tasks import Task
from alias_engine.language.rules import Leaf
from alias_similarity.errors import AliasError
lazy from alias_em.tplm.session import ModelSession

_REMEMBERED = ("kinds", "ignore", "within", "right_columns", "seed_pairs")  # by the project, once given


@dataclass
class Outcome:
    """The page's latest run of the rules, and any audit of it."""

    result: Result
    browser: Browser
    labels: list[Label]  # as they stood when it ran
    reranked: bool
    audit: AuditSession | None = None


class Workbench:
    """The session, the editor and the latest result that all of a server's tabs share."""

    def __init__(self, data: Any, right: Any, options: dict[str, Any]) -> None:
        self._lists, self._options = (data, right), dict(options)
        self._folder = self._options.pop("project", None) or default_folder(data) or UNNAMED
        self._model = options.get("tplm") or True
        # Take them in this order. Each guards the object of its name, so that a slow one holds up no other.
        self.session_lock, self.editor_lock, self.outcome_lock = (threading.RLock() for _ in range(3))
        self.dial_lock = threading.Lock()  # the dial is slow, and shares nothing with a preview that needs guarding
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
            options = {**self._options, **changes, "project": self._folder}
            model, strategy = options.pop("tplm", False), options.pop("strategy", None)
            if model:
                options |= {"strategy": strategy} if strategy else {}
                session: Session = ModelSession(*self._lists, tplm=model, **options)
            else:
                session = Session(*self._lists, **options)
            if earlier := getattr(self, "session", None):
                earlier.close()
            editor = Editor(*self._lists, project=session.project, functions=session.functions, session=session)
            self.session, self.editor = session, editor
            if earlier:
                del earlier
                gc.collect()  # an editor's caches refer to it, and would hold the list as it was read before

    @property
    def uses_model(self) -> bool:
        return bool(self._options.get("tplm"))

    def use_model(self, on: bool) -> None:
        """Turn the language model on or off. It is the one that `ui` was given, the project's own, or the default."""
        model = on and self._model
        self.reopen(tplm=model)
        self._options["tplm"] = model
        self.prepare()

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
        labels = self.project.labels.all()
        result = api.apply(*self._lists, rerank=rerank, **self._shared_options())
        outcome = Outcome(result, Browser(result, self.project), labels, rerank)
        self.running.check()
        self.outcome = outcome

    def why(self, rows: tuple[int, int]) -> Explanation:
        outcome = self.require_outcome()
        found = outcome.browser.why(*rows)
        path = "".join("y" if step.holds else "n" for step in found.steps)
        leaf = dict(walk(outcome.result.run.judge.rules.tree))[path]
        if outcome.reranked and isinstance(leaf, Leaf) and leaf.verdict == "unsure":  # which takes loading the model
            (data, right), options = self._lists, {**self._shared_options(), "rules": outcome.result.rules}
            reranked = api.explain(data, found.left_id, found.right_id, right=right, rerank=True, **options)
            return replace(reranked, same_cluster=found.same_cluster)
        return found

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise AliasError("There is no result yet. Run the rules first.")
        return self.outcome

    def close(self) -> None:
        for task in (self.running, self.learning):
            task.cancel()
        self.session.close()
        for task in (self.running, self.learning):
            task.wait(5)

    def _shared_options(self) -> dict[str, Any]:
        own = self.session
        return {
            "project": own.project,
            "functions": own.functions,
            "encoding": self._options.get("encoding"),
            "quiet": True,
        }
