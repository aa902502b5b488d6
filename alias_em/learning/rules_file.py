"""Saves learned rules as a project's next version, without losing a pinned node or a hand edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alias_em.learning.relearning import has_hand_edits, relearned
from alias_em.learning.trainer import Trainer
from alias_em.project.folder import Project
from alias_em.project.versions import Version
from alias_em.rules.drift import with_record
from alias_em.rules.text import Draft, Rules
from alias_engine.language.printer import format_rules
from alias_engine.language.rules import RuleSet
from alias_engine.progress import Reporter
from alias_similarity.similarity import Similarity


@dataclass(frozen=True)
class Saved:
    """The project's rules after learning."""

    rules: Rules
    proposal: Version | None = None  # the learned rules, if a hand edit kept them from becoming the project's


class RulesFile:
    """A project's rules.txt during one session. A person or another process may edit it at any time."""

    def __init__(
        self, project: Project, functions: Sequence[Similarity], replace_edits: bool, reporter: Reporter
    ) -> None:
        self._project, self._replace_edits, self._reporter = project, replace_edits, reporter
        self._begun_from = self._current(functions)

    def outdates(self, trainer: Trainer) -> bool:
        """Whether the file now reads the columns otherwise than the trainer's records do."""
        current = self._current(trainer.functions)
        if current is None or current == self._begun_from:
            return False
        known = [trainer.base, *([self._begun_from.parsed] if self._begun_from else [])]
        unread = set(_with_overrides(trainer.base, current).columns()) - set(trainer.records.rows.columns)
        return bool(unread) or _reading(current.parsed) not in map(_reading, known)

    def relearn(self, trainer: Trainer, note: str) -> Saved:
        """Have the trainer draw rules, fit them around the pinned nodes, and save them as a version with this note."""
        project, functions = self._project, tuple(trainer.functions)
        before, outdated = self._current(functions), self.outdates(trainer)
        if before and not outdated:
            trainer.base = _with_overrides(trainer.base, before)
        fresh, pool = trainer.draw_rules(), trainer.loop.learner.pool if trainer.loop else None
        versions = [(_draft(each.rules, functions), each.how in ("learned", "proposed")) for each in project.versions()]
        origin = str(project.folder / "rules.txt") if project.folder else "the rules"
        draft = Draft(relearned(before, fresh, pool, versions) if before else format_rules(fresh), origin, functions)
        with self._reporter.step("Running the rules"):
            recorded = with_record(draft.parsed, trainer.records)
        rules = Rules(draft.source.rewritten(draft.parsed, recorded, draft.source.remarks), origin, functions)
        with project.lock:
            current, proposal = self._current(functions), None
            edited = current and (outdated or current != before or has_hand_edits(current, versions))
            if edited and not self._replace_edits:
                proposal = project.history.add(rules.text, "proposed", note)
            else:
                project.save_rules(rules, "learned", note)
            project.mark(finished=True)
        if proposal and current:
            self._reporter.say(
                f"{current.origin} has hand edits, so it stays as it is. The rules {note} are in "
                f"{proposal.rules.origin}. Compare them with `diff DATA {proposal.number}`; take them with "
                f"`versions --restore {proposal.number}`; or mark what must stay with `# pinned`, and learn again."
            )
            return Saved(Rules(current.text, current.origin, current.functions), proposal)
        if project.folder:
            earlier = f" The earlier ones are kept in {project.folder / 'history'}." if current else ""
            self._reporter.say(f"Rules {note} are in {rules.origin}.{earlier}")
        return Saved(rules)

    def _current(self, functions: Sequence[Similarity]) -> Draft | None:
        return _draft(rules, functions) if (rules := self._project.rules()) else None


def _draft(rules: Rules, functions: Sequence[Similarity]) -> Draft:
    return Draft(rules.text, rules.origin, tuple(functions))


def _with_overrides(base: RuleSet, file: Draft) -> RuleSet:
    """The base rules with the file's `always` and `never`."""
    return replace(base, always=file.parsed.always, never=file.parsed.never)


def _reading(rules: RuleSet) -> tuple[object, ...]:
    """What a session's records and pool are made from."""
    return rules.schema, rules.within, rules.link, rules.right_columns
