"""What the learner asks, and who answers: a person, a callback or a truth file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from alias_similarity.errors import AliasError

SETTLED_BELOW, SETTLED_FROM = 0.005, 30
_MOST_SKIPS_IN_A_ROW = 2000


@dataclass(frozen=True)
class Question:
    """A pair of rows that a person or an oracle is asked to call duplicates or distinct.

    - `left` and `right` are the rows' values by column, and `left_id` and `right_id` are their ids.
    - `probability` is the prediction that they are duplicates. It is None in an audit, which must not lead the answer.
    - `answered` counts the questions answered so far.
    - `rows` are their positions, counted from 0 through the left list and on through the right.
    - `earlier_answer` is set if the pair is asked again, because that answer goes against the others.
    - `movement` is the share of predicted duplicates that the last ten answers changed.
    - `model_status` is a sentence on the language model, if one is being trained.
    - `note` is a sentence on how the rows differ, if it is only in columns that are not compared.
    """

    left: Mapping[str, str]
    right: Mapping[str, str]
    left_id: str
    right_id: str
    probability: float | None
    answered: int
    rows: tuple[int, int]
    earlier_answer: bool | None = None
    movement: float | None = None
    model_status: str | None = None
    note: str | None = None

    @property
    def settled(self) -> bool:
        """Whether more answers are unlikely to help."""
        return self.movement is not None and self.movement < SETTLED_BELOW and self.answered >= SETTLED_FROM


Answer = bool | None | Literal["undo", "finish"]
"""True for duplicates, False for distinct rows, None to skip."""

Oracle = Callable[[Question], Answer]


class Interview[Asked](ABC):
    """A session that asks one question at a time, each of which is answered, skipped or taken back."""

    answered: int
    _current: Asked | None = None  # what the last question was about

    @abstractmethod
    def question(self) -> Question | None: ...

    @abstractmethod
    def undo(self) -> None: ...

    @abstractmethod
    def _record(self, asked: Asked, duplicate: bool | None) -> None: ...

    def answer(self, duplicate: bool | None) -> None:
        """Answer the current question: `duplicate` is True, False, or None to skip. It is on disk when this returns."""
        if duplicate not in (True, False, None):
            raise AliasError(f"An answer is True, False or None, not {duplicate!r}.")
        if self._current is None:
            raise AliasError("There is no question to answer. Call question() first.")
        self._record(self._current, None if duplicate is None else bool(duplicate))
        self._current = None

    def ask(self, oracle: Oracle, labels: int) -> bool:
        """Put questions to the `oracle` until there are `labels` answers in all, or it says "finish".

        The oracle is a function from a `Question` to True, False, None (skip), "undo" or "finish". This returns False
        if the questions run out first.
        """
        skips = 0
        while self.answered < labels and skips < _MOST_SKIPS_IN_A_ROW:
            if (question := self.question()) is None:
                return False
            if (answer := oracle(question)) == "finish":
                break
            skips = skips + 1 if answer is None else 0
            if answer == "undo":
                self.undo()
            else:
                self.answer(answer)
        return True


def check_one_answerer(truth: object, oracle: Oracle | None) -> None:
    if truth is not None and oracle is not None:
        raise AliasError("Pass truth or oracle, not both.")
