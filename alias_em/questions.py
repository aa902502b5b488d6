"""What the learner asks, and who answers: a person, a callback or a truth file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Question:
    """Are these two rows the same thing?"""

    left: Mapping[str, str]
    right: Mapping[str, str]
    left_id: str
    right_id: str
    probability: float  # the committee's prediction that they are
    answered: int  # questions answered so far
    rows: tuple[int, int]  # counted from 0, through the left list and on through the right


Answer = bool | None | Literal["undo", "finish"]
"""True for duplicates, False for distinct rows, None to skip."""

Oracle = Callable[[Question], Answer]
