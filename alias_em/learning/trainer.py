"""The learning in a session: from the answers so far to the next question, and to rules."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from alias_em.learning.answer_log import AnswerLog
from alias_em.learning.base_rules import without_learned_never
from alias_em.learning.committee import load_libraries
from alias_em.learning.features import default_calls
from alias_em.learning.identical_rows import IdenticalRows, in_words
from alias_em.learning.learner import Learner
from alias_em.learning.loop import Loop, latest_answers
from alias_em.learning.pool import Pool
from alias_em.learning.preparation import Prepared
from alias_em.project.folder import Project
from alias_em.questions import Question
from alias_engine.language.rules import RuleSet
from alias_engine.progress import Reporter
from alias_similarity.errors import AliasError
from alias_similarity.fields import quoted
from alias_similarity.similarity import Similarity


class Trainer:
    """Picks questions and draws rules, for pairs of different records and for identical rows. It saves nothing."""

    def __init__(
        self,
        prepared: Prepared,
        answers: AnswerLog,
        project: Project,
        functions: list[Similarity],
        *,
        per_round: int,
        seed: int,
        reporter: Reporter,
    ) -> None:
        self.records, self.base, self.functions, self.seed = prepared.records, prepared.base, functions, seed
        self._dataset, self._answers, self._project = prepared.dataset, answers, project
        self._per_round, self._reporter = per_round, reporter
        # From a learner, the questions per round and the seed. Another may be set before the loop is first used.
        self.make_loop: Callable[[Learner, int, int], Loop] = Loop
        self._loading: threading.Thread | None = None

    @cached_property
    def loop(self) -> Loop | None:
        """The active-learning loop, made at first use. None if the list has no pair to ask about."""
        return self._new_loop(self.functions)

    @property
    def has_begun(self) -> bool:
        """Whether the loop has been made."""
        return "loop" in vars(self)

    def use_functions(self, functions: list[Similarity]) -> None:
        """Begin a new loop that learns from these of the user's functions."""
        self.loop, self.functions = self._new_loop(functions), functions

    def learner(self) -> Learner | None:
        """The learner, with the committee that chose the current question."""
        if self.loop and self._answers.history:
            self.loop.next_pair(self._answers.history, self._answers.skipped)
        return self.loop.learner if self.loop else None

    def question(self) -> Question | None:
        """The question that is due, or None if no pair is left."""
        answers, dataset = self._answers, self._dataset
        found = self.loop.next_pair(answers.history, answers.skipped) if self.loop else None
        if found and not (answers.history or self._loading):
            self._loading = threading.Thread(target=_load_ahead)
            self._loading.start()
        said, skipped = self._said_of_identical(), [a for a, b in answers.skipped if a == b]
        earlier = note = None
        if rows := self._identical.next_pair(said, skipped, len(answers.history) if found else None):
            probability = (sum(said.values()) + 1) / (len(said) + 2)
            note = f"These rows differ only in {', '.join(map(quoted, self._identical.differing(rows)))}."
        elif found:
            pair, probability = found
            rows, earlier = answers.rows_for(pair), latest_answers(answers.history).get(pair)
        else:
            return None
        shown = dataset.row(rows[0]), dataset.row(rows[1]), dataset.id_of(rows[0]), dataset.id_of(rows[1])
        movement = self.loop.movement if self.loop else None
        return Question(*shown, probability, answers.answered, rows, earlier, movement, note=note)

    def draw_rules(self) -> RuleSet:
        """The base rules with a learned tree and, if identical rows are to stay apart, a `never` for them."""
        if self.loop and not self._answers.used:
            raise AliasError("No question has been answered, so there is nothing to learn from.")
        base, said = self._users_rules(), self._said_of_identical()
        never = self._identical.never(said, any(label.duplicate for label, _ in self._answers.used))
        rules = self._draw_tree(base, parting=never is not None)
        if said or len(self._identical):
            self._reporter.say(in_words(never, said))
        return rules if never is None or never in base.never else replace(rules, never=(*rules.never, never))

    def _draw_tree(self, base: RuleSet, parting: bool) -> RuleSet:
        history = self._answers.history
        if not (self.loop and any(latest_answers(history).values())):
            among = " among different rows" if any(self._said_of_identical().values()) else ""
            so = "" if parting else ", so the rules join identical rows only"
            self._reporter.say(f"No duplicates were found{among}{so}.")
            return base
        self.loop.learner.base = base
        with self._reporter.step("Drawing the rules"):
            outcome = self.loop.draw_rules(history)
        self._reporter.say(f"{outcome.coverage} {outcome.rows_not_reached:,} rows share no candidate with any other.")
        return outcome.rules

    def _new_loop(self, functions: list[Similarity]) -> Loop | None:
        with self._reporter.step("Finding pairs to ask about"):
            pool = Pool(self.records, default_calls(self.records, functions), self.base.within, self.seed)
            return (
                self.make_loop(Learner(pool, self.base, self.seed), self._per_round, self.seed) if len(pool) else None
            )

    def _users_rules(self) -> RuleSet:
        return without_learned_never(self.base, self._project, self.functions)

    @cached_property
    def _identical(self) -> IdenticalRows:
        return IdenticalRows(self._dataset, self.records, self._users_rules())

    def _said_of_identical(self) -> dict[int, bool]:
        """The latest answer about two rows of each record that could be asked about."""
        pairs = zip(self._answers.history, self._answers.used, strict=True)
        own = [(a, label) for ((a, b), _), (label, _) in pairs if a == b and a in self._identical]
        # Corrections are picked for being exceptions, so they speak for other records only if no question was answered.
        asked = {record for record, label in own if label.source in ("answer", "audit")}
        return {record: label.duplicate for record, label in own if record in asked or not asked}


def _load_ahead() -> None:
    # Python refuses some imports once it has begun to exit. Any other failure comes up again at the first training.
    with contextlib.suppress(RuntimeError):
        load_libraries()
