"""A labelling session that also fine-tunes a language model."""

import functools
from dataclasses import replace
from typing import Any, Unpack, cast

from alias_em.data.arguments import Location
from alias_em.data.locations import default_folder
from alias_em.learning.committee import FINAL_TREES
from alias_em.learning.loop import latest_answers
from alias_em.learning.session import Session
from alias_em.learning.strategies import DEFAULT_PLAN, PLANS
from alias_em.options import SessionOptions
from alias_em.project.folder import Project
from alias_em.questions import Question
from alias_em.rules.text import Rules
from alias_em.terminal.progress import reporter_for
from alias_em.tplm.loop import ModelLoop, Schedule
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.reranker import save_reranker, saved_model
from alias_em.tplm.rows import rows_of
from alias_em.tplm.student import Student
from alias_similarity.errors import AliasError, unknown
from alias_similarity.runtime.keywords import checks_keywords

ROUNDS = range(100, 1_000_000, 40)


@checks_keywords
class ModelSession(Session):
    """A `Session` on `data`, or on `data` and `right`, that also fine-tunes a language model.

    `tplm` is a hub name, a folder, or True for the project's own model or else the device's default. `strategy` picks
    the questions. The model trains in the background. With `wait`, each round ends before the next question, so a run
    is repeatable. The `options` are described in `SessionOptions`.
    """

    def __init__(
        self,
        data: Any,
        right: Any = None,
        *,
        tplm: Location | bool = True,
        strategy: str = DEFAULT_PLAN,
        wait: bool = False,
        **options: Unpack[SessionOptions],
    ) -> None:
        if strategy not in PLANS:
            raise AliasError(unknown("strategy", strategy, PLANS))
        options["project"] = project = Project.at(options.get("project") or default_folder(data))
        if project.folder is None:
            raise AliasError("A trained language model is kept in a project. Name a folder with project=.")
        self._folder = project.folder
        name, memory = None if isinstance(tplm, bool) else str(tplm), None
        if (saved := saved_model(project)) and name in (None, saved[1].pretrained):
            name, memory = str(saved[0].resolve()), saved[1]
        # First, so that a project is as it was if the model cannot be had.
        with reporter_for(options.get("quiet", False)).step("Loading the language model"):
            model = ModelProcess(name, max(options.get("seed", 0), 0))
        self._model = model
        try:
            super().__init__(data, right, **options)
        except BaseException:
            self.close()
            raise
        self._student = Student(model, functools.partial(rows_of, self.records), self._trainer.seed, memory)
        self._trainer.make_loop = functools.partial(
            ModelLoop, student=self._student, plan=PLANS[strategy], schedule=Schedule.of(ROUNDS, model, wait)
        )
        self._reporter.say(f"{model.notice} Fine-tuning {self._student.memory.pretrained} on {model.device}.".strip())

    @property
    def model_status(self) -> str:
        loop = cast(ModelLoop | None, self._trainer.loop)
        if loop and loop.training:
            return "The language model is training in the background."
        if loop and loop.advice:
            return str(loop.advice.fusion)
        return f"The language model joins in at {ROUNDS[0]} answers."

    def question(self) -> Question | None:
        question = super().question()
        return question and replace(question, model_status=self.model_status)

    def finish(self) -> Rules:
        """Save the rules and return them, after also training the model on the last answers and saving it."""
        rules, answers = super().finish(), latest_answers(self._answers.history)
        if not (isinstance(loop := self._trainer.loop, ModelLoop) and any(answers.values())):
            self._reporter.say("Without a duplicate to learn from, no language model is trained.")
            return rules
        with self._reporter.step("Training the language model"):
            fusion = loop.conclude(self._answers.history)
            loop.learner.train(answers, FINAL_TREES)
            folder = save_reranker(self._folder, self._student, loop.learner, fusion)
        self._reporter.say(f"{fusion} It is saved in {folder}, for `apply --rerank`.")
        return rules

    def close(self) -> None:
        """End the model's process, and with it any round in training."""
        self._model.close()

    def add_functions(self, functions: Any) -> None:
        if self._trainer.has_begun and isinstance(loop := self._trainer.loop, ModelLoop):
            loop.settle(self._answers.history)  # the new loop shares the model's process
        super().add_functions(functions)
