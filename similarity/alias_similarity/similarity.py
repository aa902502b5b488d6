"""A similarity function as one object: its name, wording, cost, scorer and index signatures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from alias_similarity.fields import Across, Field
from alias_similarity.runtime.arrays import Ids, Ragged, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.text.forms import Form

# Scores are rounded, so that 1 - 0.2 meets a threshold of 0.8. An index allows for that with SLACK.
DECIMALS = 9
SLACK = 1e-8

Signer = Callable[[Ids], Ragged]
"""Gives each record some hashes, such that two records that are alike enough share one."""

ExclusiveWords = tuple[tuple[str, ...], ...]
"""Groups of words of which a thing has only one, such as ("black/blk", "blue"). A slash parts spellings of one word."""


class Scorer(ABC):
    """A similarity prepared for some fields of one list. It is symmetric, and safe to share between threads."""

    portable: int | None = None  # the place among its signers of one that goes by content alone

    @abstractmethod
    def score(self, left: Ids, right: Ids) -> Scores:
        """A new array with one score per pair of records; NaN where a value is missing."""

    def signers(self, bound: float) -> list[Signer]:
        """The ways to index pairs at least `bound` alike, if there are any. The planner may use several in turn."""
        return []

    def portable_signer(self, bound: float) -> Signer | None:
        """Signatures that a record has in any list with the same frequencies, so that one can be searched from another.

        The others need only hold within their list: some number its values, or fit its lengths.
        """
        return None if self.portable is None else next(iter(self.signers(bound)[self.portable :]), None)


@dataclass(frozen=True)
class Plain:
    """What a similarity's scores say of a column, in everyday words that follow its name: "is spelt {} alike".

    The texts may hold `{n}` for the option, `{variants}` for two exclusive words, and the words of the column's kind:
    `{same}`, `{close}`, `{different}` and `{short}`.
    """

    scale: str = ""  # with {} for an amount, such as "at least 80%"
    levels: Mapping[float, str] = field(default_factory=dict)  # for single scores
    # What an amount counts, in the singular. "%" is a share. "1 in" and "odds" are the two ways to say bits of rarity.
    unit: str = "%"
    from_zero: str = ""  # in the place of `scale`, for amounts that take in a score of 0
    above_zero: str = ""  # for any score but 0
    blank: str = "blank"  # what the column is if there is no score
    note: str = ""  # a sentence that helps a reader to estimate the score


@dataclass(frozen=True)
class Similarity:
    name: str
    wording: str = field(compare=False)
    prepare: Callable[..., Scorer]  # from each field's Values, then the option if there is one
    cost: float  # rough nanoseconds per pair
    phrase: str = field(default="", compare=False)  # what it measures, with {} for the fields; by default, its name
    plain: Plain | None = field(default=None, compare=False)  # without it, conditions are worded by `phrase`
    suits: Callable[[list[str]], bool] = lambda sample: True  # whether to try it on a column with values like these
    whole_record: bool = False  # the learner tries it on ALL
    form: Form | None = None  # None: as the column's kind says
    # "columns" is several, where ALL is each of its columns. With "records", `prepare` gets those and the fields.
    arity: Literal["one", "several", "columns", "records"] = "one"
    option: int | None = None  # the default of its whole-number argument, if it takes one
    takes_words: bool = False  # `prepare` also gets the rules' `exclusive_words`
    by_tokens: bool = False  # it does not rely on equal values having one code
    distance: bool = False  # lower is more alike
    ratio: bool = False  # its scores are from 0 to 1
    yes_no: bool = False  # its scores are 0 and 1
    steps: tuple[float, ...] = ()  # its only scores, rising, if it has a few and is not `yes_no`
    signed: bool = False  # its scores may be below 0
    total: bool = False  # it has a score whenever neither value is blank
    missing_by_pair: bool = False  # two records that each have a score with themselves may have none together
    needs_equal: bool = False  # a pair meets a positive threshold only if its values are equal
    gives_way: bool = False  # a user's function may have its name, and is then called in its place
    own_columns: tuple[str, ...] = ()  # the columns that a user's function was written for

    @property
    def stands_alone(self) -> bool:
        """Whether it may be a condition with no threshold, which then means `>= 1`."""
        return self.yes_no


@dataclass(frozen=True)
class Call:
    """A similarity applied to fields, as in `edit("name")`."""

    similarity: Similarity
    fields: tuple[Field, ...]
    option: int | None = None
    words: ExclusiveWords = ()  # those of the rules, for a similarity that `takes_words`

    @property
    def is_straight(self) -> bool:
        """Whether each field is compared with itself."""
        return not isinstance(self.fields[0], Across)

    def __str__(self) -> str:
        arguments = [*self.fields, *([] if self.option is None else [self.option])]
        return f"{self.similarity.name}({', '.join(map(str, arguments))})"


def rounded(scores: Scores) -> Scores:
    _round(scores)
    return scores


@kernel
def _round(scores: Scores) -> None:
    for place in range(len(scores)):
        if abs(scores[place]) < 1e6:  # a float that is larger has no ninth decimal
            scores[place] = np.rint(scores[place] * 10**DECIMALS) / 10**DECIMALS


REGISTRY: dict[str, Similarity] = {}


def call(name: str, *fields: Field, option: int | None = None) -> Call:
    """A call of the built-in similarity with this name."""
    return Call(REGISTRY[name], fields, option)


def builtin[Prepare: Callable[..., Scorer]](name: str, wording: str, **traits: Any) -> Callable[[Prepare], Prepare]:
    """Register a scorer class, or a function that returns a scorer, under its name in the rules language."""

    def register(prepare: Prepare) -> Prepare:
        REGISTRY[name] = Similarity(name, wording, prepare, **traits)
        return prepare

    return register
