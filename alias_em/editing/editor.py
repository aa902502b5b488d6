"""A project's rules and its list, together: try an edit, see what it does, and save it."""

from __future__ import annotations  # or checking keywords would import the lazy names in the signatures

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.dataset import read_tables
from alias_em.data.locations import default_folder
from alias_em.editing.comparison import Diff, changed_lines, compare
from alias_em.editing.dial import Dial, survey
from alias_em.editing.outcome import Outcomes
from alias_em.editing.trial import Trial
from alias_em.project.folder import Project
from alias_em.project.versions import Version
from alias_em.rules.reach import key_notes, missing_keys, why_not_feasible
from alias_em.rules.text import Draft, Place, Rules, as_rules
from alias_em.rules.wording import is_yes_no
from alias_em.streams import rereadable
from alias_engine.language.parser import parse_measure
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords
lazy from alias_em.editing.inspection import Inspection, Suggestion
lazy from alias_em.learning.session import Session


class ConflictError(AliasError):
    """Someone else has changed the project since this was begun."""


@checks_keywords
class Editor:
    """Tries edits to a project's rules on a list: `editor.save(editor.rules.flip(41))`. The options are `apply`'s.

    `data` is the list, and `right` the second one of a link. A `session` on the same list saves reading it and
    preparing its functions again.
    """

    def __init__(
        self,
        data: Any,
        right: Any = None,
        *,
        project: Location | Project | None = None,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        functions: Any = (),
        encoding: str | None = None,
        session: Session | None = None,
    ) -> None:
        self.project = Project.at(project or default_folder(data))
        self.project.check_mode(linking=right is not None)
        data, right = rereadable(data), rereadable(right)
        self._functions = tuple(as_functions(functions))
        tables = session.dataset.tables if session else read_tables(data, right, encoding)
        self._trial = Trial(tables, self.project, id, as_list(ignore))
        self._outcomes = Outcomes(self._trial)
        self._session = session
        self._lists = data, right
        self._options: dict[str, Any] = {"id": id, "encoding": encoding}
        if session:
            self._trial.adopt(session.dataset, session.records)

    @property
    def rules(self) -> Draft:
        """The project's current rules, ready to edit."""
        return self.draft(self.project.require_rules())

    def draft(self, rules: Rules | Location | int) -> Draft:
        """A draft to replace the project's rules, from `rules`, their text or file, or a version's number."""
        found = self.project.version(rules).rules if isinstance(rules, int) else as_rules(rules)
        if isinstance(found, Draft):
            if set(self._functions) <= set(found.functions):
                return found  # which has been parsed already
            begun_from = found.begun_from
        else:
            begun_from = current.text if (current := self.project.rules()) else None
        return Draft(found.text, found.origin, (*found.functions, *self._functions), begun_from)

    def inspect(self, rules: Rules | None = None) -> Inspection:
        """The pairs and answers at each node of `rules`, or of the current ones: counts, examples, histograms."""
        return Inspection(self._trial, self.draft(rules or self.rules).parsed)

    def suggest(self, leaf: Place, rules: Rules | None = None) -> list[Suggestion]:
        """Conditions to split a `leaf` (a line or a path) of `rules`, or of the current ones, best first."""
        draft = self.draft(rules or self.rules)
        self._session = self._session or Session(
            *self._lists, project=self.project, functions=self._functions, quiet=True, **self._options
        )
        learner = self._session.learner
        return self.inspect(draft).suggestions(draft.node(leaf)[0], learner) if learner else []

    def set_function(self, rules: Rules, node: Place, function: str, part: int = 0) -> Draft:
        """Make a `node` of `rules` compare by another `function`, at a threshold that about as many pairs pass.

        `node`, `function` and `part` are as for `Draft.set_function`.
        """
        draft = self.draft(rules)
        path, _, old = draft.comparison(node, part)
        measure = parse_measure(function, draft.parsed, draft.functions)
        changed = draft.set_function(node, function, 1.0, part)
        if is_yes_no(measure):
            return changed
        if not self._trial.reading(draft.parsed).suits(changed.parsed):  # it names a column that is not held yet
            return draft.set_function(node, function, 0.8, part)
        return draft.set_function(node, function, self.inspect(draft).like_threshold(path, old, measure), part)

    def preview(self, rules: Rules | Location | int, before: Rules | Location | int | None = None) -> Diff:
        """What saving `rules` would change, compared with `before` or else the current rules. Both are as for `draft`.

        On a long list the counts are estimated from a sample of the rows. `alias_em.diff` counts them all.
        """
        old, new = self.draft(self.rules if before is None else before), self.draft(rules)
        sampler = self._trial.reading(new.parsed).sampler
        keys = missing_keys(new.parsed, sampler, checked=old.parsed)
        new = new.with_candidates(keys) if keys else new
        change = compare(self._outcomes.quick(old.parsed), self._outcomes.quick(new.parsed), changed_lines(old, new))
        return replace(change, notes=key_notes(keys), problem=why_not_feasible(new.parsed, sampler) or change.problem)

    def dial(self, notches: int = 0, rules: Rules | Location | int | None = None) -> Dial:
        """How many pairs each notch of the dial joins, and the pairs at the margin once it is turned by some `notches`.

        Below 0 is more careful, and above 0 more generous. It is turned from `rules`, which are as for `draft`, or else
        from the current ones. To keep the turn, `save` the result's `rules`.
        """
        return survey(self._trial, self._outcomes, self.draft(self.rules if rules is None else rules), notches)

    def save(self, rules: Rules | Location, note: str = "") -> Version:
        """Make `rules` the project's, with any `candidates` that they need. The old ones stay as a version.

        `note` is shown beside the new version in `versions`.
        """
        draft = self.draft(rules)
        keys = missing_keys(draft.parsed, self._trial.reading(draft.parsed).sampler)
        with self.project.lock:
            current = self.project.rules()
            if current and draft.begun_from not in (None, current.text):
                raise ConflictError(
                    f"{current.origin} has changed since this edit began, so nothing was saved. "
                    "Make the edit again on the current rules, or save Rules(draft.text) to replace them."
                )
            proposed = [each for each in self.versions() if each.how == "proposed" and each.rules.text == draft.text]
            saved = Rules((draft.with_candidates(keys) if keys else draft).text, draft.origin, draft.functions)
            if proposed:
                return self.project.save_rules(saved, "learned", proposed[-1].note)
            return self.project.save_rules(saved, "edited", note)

    def versions(self) -> list[Version]:
        """Every saved version of the project's rules, oldest first."""
        return self.project.versions()

    def restore(self, version: int) -> Version:
        """Go back to the `version` with this number. That makes a new version, so it can be undone too."""
        return self.project.restore(version)
