"""What the learner asks, and who answers: a person, a callback or a truth file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

SETTLED_BELOW, SETTLED_FROM = 0.005, 30


@dataclass(frozen=True)
class Question:
    """Are these two rows the same thing?"""

    left: Mapping[str, str]
    right: Mapping[str, str]
    left_id: str
    right_id: str
    probability: float | None  # the prediction that they are; None in an audit, which must not lead the answer
    answered: int  # questions answered so far
    rows: tuple[int, int]  # counted from 0, through the left list and on through the right
    earlier_answer: bool | None = None  # if it is asked again, because that answer goes against the others
    movement: float | None = None  # the share of predicted duplicates that the last ten answers changed
    model_status: str | None = None  # a sentence on the language model, if one is being trained

    @property
    def settled(self) -> bool:
        """Whether more answers are unlikely to help."""
        return self.movement is not None and self.movement < SETTLED_BELOW and self.answered >= SETTLED_FROM


Answer = bool | None | Literal["undo", "finish"]
"""True for duplicates, False for distinct rows, None to skip."""

Oracle = Callable[[Question], Answer]
