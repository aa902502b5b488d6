"""An audit step by step: questions out, answers to disk, and figures at any time."""

import contextlib
from collections import defaultdict

import numpy as np

from alias_em.applying.result import Result
from alias_em.auditing.answers import AuditAnswer, AuditAnswers
from alias_em.auditing.strata import stratify
from alias_em.auditing.survey import Draw, Survey
from alias_em.data.arguments import Location
from alias_em.project.audit import CLUSTERING, Audit, Cause
from alias_em.project.folder import Project
from alias_em.project.label_exchange import add_labels
from alias_em.questions import Interview, Question
from alias_engine.language.rules import DUPLICATE_FROM
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import ids
from alias_similarity.runtime.keywords import checks_keywords


@checks_keywords
class AuditSession(Interview[Draw]):
    """An audit that you drive step by step: `question()`, then `answer(...)`, and `finish()` for the figures.

    `result` is the `Result` to audit. `project` is the folder for the answers, by default the result's own. `seed`
    chooses the sample. The same result and seed draw the same pairs, so a later session goes on from the answers
    already given.
    """

    def __init__(self, result: Result, project: Location | Project | None = None, seed: int = 0) -> None:
        if seed < 0:
            raise AliasError("A seed is not negative.")
        self.result = result
        self.project = Project.at(project or result.home)
        self._answer_file = AuditAnswers(self.project)
        self._survey = Survey(stratify(result.run), seed)
        self._used: list[AuditAnswer] = []  # beside the survey's answers
        self._waiting: dict[frozenset[str], list[AuditAnswer]] = defaultdict(list)
        for given in self._answer_file.all():
            self._waiting[given.key].append(given)
        self.answered = 0
        self._catch_up()

    def question(self) -> Question | None:
        """The next question, or None if every pair has been asked. To avoid bias, it carries no prediction."""
        self._current = draw = self._catch_up()
        if draw is None:
            return None
        dataset, (left, right) = self.result.dataset, draw.rows
        shown = dataset.row(left), dataset.row(right), dataset.id_of(left), dataset.id_of(right)
        return Question(*shown, None, self.answered, draw.rows)

    def _record(self, draw: Draw, duplicate: bool | None) -> None:
        given = self._given(draw, duplicate)
        with self._answer_file.changing() as answers:
            answers.append(given)
        self._use(draw, given)
        self._catch_up()

    def undo(self) -> None:
        """Take back the last answer or skip, so that it is asked again."""
        if self._used:
            with self._answer_file.changing() as answers, contextlib.suppress(ValueError):  # another may have undone it
                answers.remove(self._used[-1])
            self.answered -= self._used.pop().duplicate is not None
            self._survey.take_back()
        self._current = None

    def finish(self) -> Audit:
        """Estimate precision and recall from the answers so far, and save them for the report. More may follow."""
        if not self.answered and self._survey.next_draw():
            raise AliasError("No question has been answered, so there is nothing to estimate from.")
        precision, recall, faults = self._survey.estimates()
        skipped, causes = len(self._used) - self.answered, self._causes(faults)
        audit = Audit(precision, recall, self.answered, skipped, self._survey.found, causes, self.result.digest)
        if folder := self.project.folder:
            audit.save(folder)
        return audit

    def fold_in(self) -> int:
        """Make the audit's answers labels, which overrule the rules and train the next ones. Returns how many.

        They then leave the audit, as an answer that has shaped a result cannot also test it.
        """
        with self._answer_file.changing() as answers:
            labels = [given.as_label() for given in answers if given.duplicate is not None]
            add_labels(labels, self.project.labels)
            answers.clear()
        self._waiting.clear()
        return len(labels)

    def _catch_up(self) -> Draw | None:
        """Use the saved answers for the pairs that are drawn next, and return the first pair that has none."""
        while (draw := self._survey.next_draw()) and (known := self._waiting.get(self._given(draw).key)):
            self._use(draw, known.pop(0))
        return draw

    def _given(self, draw: Draw, duplicate: bool | None = None) -> AuditAnswer:
        return AuditAnswer.about(self.result.dataset, draw.rows, duplicate)

    def _use(self, draw: Draw, given: AuditAnswer) -> None:
        self._survey.record(draw, given.duplicate)
        self._used.append(given)
        self.answered += given.duplicate is not None

    def _causes(self, faults: list[tuple[Draw, float]]) -> list[Cause]:
        grouped: dict[tuple[str, bool], list[tuple[Draw, float]]] = defaultdict(list)
        for draw, pairs in faults:
            grouped[self._rule_behind(draw), draw.together].append((draw, pairs))
        causes = []
        for (rule, together), own in grouped.items():
            left, right = map(self.result.dataset.id_of, own[0][0].rows)
            error, total = "wrongly joined" if together else "missed", float(np.sum([each for _, each in own]))
            causes.append(Cause(rule, error, len(own), round(float(f"{total:.2g}")), (left, right)))
        return sorted(causes, key=lambda cause: (-cause.pairs, -cause.answers, cause.rule))

    def _rule_behind(self, draw: Draw) -> str:
        """The name of the rule to blame for an error.

        A leaf is to blame before `candidates`, which only matters to a pair that the tree would take.
        """
        judge = self.result.run.judge
        batch = judge.batch(*(ids([judge.records.rows.record_of_row[row]]) for row in draw.rows))
        for shortcut in (False, True):
            outcome = judge.outcomes[int(judge.decide(batch, shortcut=shortcut)[0])]
            if (outcome.probability >= DUPLICATE_FROM) == draw.together:
                return outcome.name
            if draw.together:
                break
        return CLUSTERING
