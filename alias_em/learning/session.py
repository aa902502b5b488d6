"""A labelling session: questions out, answers to disk, and rules at the end."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.locations import default_folder
from alias_em.learning.answer_log import AnswerLog
from alias_em.learning.base_rules import describe
from alias_em.learning.learner import Learner
from alias_em.learning.preparation import Lists, prepare
from alias_em.learning.rules_file import RulesFile
from alias_em.learning.trainer import Trainer
from alias_em.project.answers import RowPair
from alias_em.project.folder import Project, Settings
from alias_em.project.versions import Version
from alias_em.questions import Interview, Question
from alias_em.rules.text import Rules
from alias_em.rules.wording import counted
from alias_em.terminal.progress import reporter_for
from alias_engine.language import rules as engine
from alias_similarity.errors import AliasError
from alias_similarity.records.records import Records
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.similarity import Similarity

PER_ROUND = 2


@checks_keywords
class Session(Interview[RowPair]):
    """Learn step by step: `question()`, then `answer(...)`, and at last `finish()`. The options are `learn`'s.

    `data` is the list, and `right` a second one to link it with. The options are described in `SessionOptions`.
    """

    def __init__(
        self,
        data: Any,
        right: Any = None,
        *,
        project: Location | Project | None = None,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        kinds: Mapping[str, str] | None = None,
        within: str | Iterable[str] = (),
        functions: Any = (),
        seed_pairs: Any = None,
        per_round: int = PER_ROUND,
        seed: int = 0,
        many_to_one: bool = False,
        right_columns: Mapping[str, str] | None = None,
        replace_edits: bool = False,
        encoding: str | None = None,
        quiet: bool = False,
    ) -> None:
        if per_round < 1 or seed < 0:
            raise AliasError("A round has at least one question, and a seed is not negative.")
        lists = data if isinstance(data, Lists) else Lists(data, right)
        if lists.right is None and (many_to_one or right_columns):
            raise AliasError("--many-to-one and --pair are for linking. Name a second list.")
        self.project = Project.at(project or default_folder(lists.data))
        self._reporter = reporter = reporter_for(quiet)
        own = as_functions(functions)
        files = [str(each) for each in as_list(functions) if isinstance(each, str | os.PathLike)]
        link: engine.LinkMode | None = None if lists.right is None else "many-to-one" if many_to_one else "one-to-one"
        given = Settings(
            [], link, id, as_list(ignore), dict(kinds or {}), as_list(within), dict(right_columns or {}), files
        )
        self._file = RulesFile(self.project, own, replace_edits, reporter)
        prepared = prepare(
            lists,
            self.project,
            given,
            functions=own,
            seed_pairs=seed_pairs,
            seed=seed,
            encoding=encoding,
            reporter=reporter,
        )
        self.dataset = prepared.dataset
        self.proposal: Version | None = None  # what `finish` set aside, so as not to overwrite a hand edit
        self._answers = AnswerLog(self.project, self.dataset, prepared.records.rows)
        self._trainer = Trainer(
            prepared, self._answers, self.project, own, per_round=per_round, seed=seed, reporter=reporter
        )
        columns = describe(self.dataset, prepared.base.schema)
        reporter.say("\n".join([*self.dataset.notes, columns, *self._answers.notes]))

    @property
    def answered(self) -> int:  # type: ignore[override]
        """How many questions have been answered, in this session and earlier ones."""
        return self._answers.answered

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is compared."""
        return {name: kind.name for name, kind in self._trainer.base.schema.kinds.items()}

    @property
    def records(self) -> Records:
        """The distinct records that are learned from."""
        return self._trainer.records

    @property
    def functions(self) -> list[Similarity]:
        """The user's own similarity functions."""
        return self._trainer.functions

    @property
    def learner(self) -> Learner | None:
        """The learner, with the committee that chose the current question. None if there is no pair to ask about."""
        return self._trainer.learner()

    @property
    def outdated(self) -> bool:
        """Whether the rules file now reads the columns otherwise, so that it takes a new session to learn for it."""
        return self._file.outdates(self._trainer)

    def question(self) -> Question | None:
        """The current question, or None if no pair is left to ask about."""
        question = self._trainer.question()
        self._current = question.rows if question else None
        return question

    def _record(self, rows: RowPair, duplicate: bool | None) -> None:
        if duplicate is None:
            self._answers.skip(rows)
        else:
            self._answers.add(rows, duplicate)

    def undo(self) -> None:
        """Take back the last answer or skip, so that it is asked again."""
        self._answers.undo()
        self._current = None
        if loop := self._trainer.loop:
            loop.restart_round()

    def answers(self) -> list[tuple[tuple[int, int], bool]]:
        """The two rows of each answered pair and its latest answer, in the order first asked."""
        return list({(min(rows), max(rows)): label.duplicate for label, rows in self._answers.used}.items())

    def correct(self, rows: tuple[int, int], duplicate: bool) -> None:
        """Change an earlier answer, or give one that was not asked for: whether two `rows` are a `duplicate` pair.

        Rows count from 0, as in `Question.rows`.
        """
        if not all(0 <= row < len(self.dataset) for row in rows):
            raise AliasError(f"{self.dataset.title} has no such rows.")
        self._answers.correct(rows, duplicate)

    def refresh(self) -> None:
        """Take in the answers that others have given to the project meanwhile."""
        self._answers.refresh()

    def close(self) -> None:
        """End any work in the background. A plain session has none that would outlast it."""

    def add_functions(self, functions: Any) -> None:
        """Learn from these similarity `functions`, or files of them, too. Every answer is kept."""
        self._trainer.use_functions(as_functions([*self.functions, *as_list(functions)]))

    def finish(self) -> Rules:
        """Draw rules from the answers so far, make them the project's, and return the project's rules.

        Pinned nodes stay. If other hand edits would be lost, the new rules are only kept as a version, `proposal`.
        """
        self.refresh()
        given, pairs = len(self._answers.used), len(self.answers())
        saved = self._file.relearn(self._trainer, f"from {counted(given, 'answer')}")
        if pairs < given:
            self._reporter.say(
                f"The {given:,} answers cover {counted(pairs, 'pair')}, as a pair can be asked again or corrected. "
                "`labels` and `diff` count only the latest answer for each pair."
            )
        self.proposal = saved.proposal
        return saved.rules
