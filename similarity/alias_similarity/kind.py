"""A kind of value as one object: how it is recognised, normalised, compared, indexed, worded and merged."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from alias_similarity.fields import Column, Derived, Field
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import REGISTRY, Call
from alias_similarity.text.cells import Split
from alias_similarity.text.forms import Form
from alias_similarity.text.normalise import as_words
from alias_similarity.text.parsing import DateOrder


@dataclass(frozen=True, eq=False)
class ColumnSample:
    """What a kind is recognised by."""

    name: str
    texts: list[str]  # some distinct values as written, none blank; at least one
    distinct: int  # values in the whole column
    rows: int

    def share(self, pattern: str) -> float:
        """Of the texts, those that match as a whole."""
        return sum(1 for text in self.texts if re.fullmatch(pattern, text, re.DOTALL)) / len(self.texts)

    def is_named(self, pattern: str) -> bool:
        """Whether these words are in the column's name."""
        return bool(re.search(rf"\b({pattern})\b", words_of(self.name)))

    @cached_property
    def mean_words(self) -> float:
        return sum(len(text.split()) for text in self.texts) / len(self.texts)

    @property
    def is_categories(self) -> bool:
        """Whether it has only a few values, as a status or a gender does."""
        return self.distinct <= 12 and self.rows >= 100

    @cached_property
    def with_digits(self) -> float:
        return self.share(r".*\d.*")


class Topic(Enum):
    """What a column is about, which tells `merge` whether its value may come from another row than its neighbours'."""

    NAME = auto()
    PLACE = auto()
    MONEY = auto()
    EMAIL = auto()
    PHONE = auto()
    WEBSITE = auto()
    BIRTH = auto()
    DATE = auto()
    IDENTIFIER = auto()  # such as a tax number, which is whole whatever other numbers there are
    BOOKKEEPING = auto()  # about the row itself, such as when it was saved

    @property
    def is_self_contained(self) -> bool:
        """Whether a value is whole as it stands. A street is not: a column of no known topic may be its city."""
        return self not in (Topic.NAME, Topic.PLACE, Topic.MONEY)


@dataclass(frozen=True)
class Levels:
    """A kind's words for how alike two of its values are. Each can follow "is"."""

    same: str = "the same"
    close: str = "one typo apart"  # to `nearly_same`
    different: str = "different"
    short: str = "an abbreviation"  # a short form, to `name_likeness`


NUMBER_LEVELS = Levels("the same number", "a digit off", "another number")


@dataclass(frozen=True, eq=False)
class Kind:
    """Rules store its name, so what a name means must not change. Two kinds with one name are equal."""

    name: str
    wording: str  # what it holds, in plain words
    recognises: Callable[[ColumnSample], bool]
    form: Form | Callable[[Texts], Texts]  # from values as written to values as compared
    functions: tuple[str, ...]  # the built-in similarities that the learner tries on it, where they suit its values
    comparisons: Callable[[Field], list[Call]] = lambda column: []  # ... and calls on what is derived from it
    # Two values are the same if their identities are equal, and no detail that both of them have differs.
    identity: Callable[[Texts], Texts] | None = None  # from values as compared; by default, those themselves
    details: tuple[Callable[[Texts], Texts], ...] = ()  # from values as written; blank where a value does not say
    split: Callable[[Texts], Split] | None = None  # if a cell may hold several values: each, ready for `form`
    shortenings: tuple[tuple[str, int], ...] = ()  # its ends that may serve as keys, such as ("prefix", 3)
    levels: Levels = field(default_factory=Levels)
    topic: Topic | None = None
    is_text: bool = False  # it is made of words, so that it can be joined or swapped with another such column
    is_code: bool = False  # it has a set shape, so that a word in its place stands for a blank
    since_format: int = 2  # of the rules

    def __str__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kind) and self.name == other.name

    def normalise(self, texts: Texts, date_order: DateOrder | None = None) -> Texts:
        return self.form.apply(texts, date_order) if isinstance(self.form, Form) else self.form(texts)

    def calls(self, column: Column, sample: list[str]) -> list[Call]:
        """What the learner tries on a column with these values."""
        chosen = [each for each in REGISTRY.values() if each.name in (*_ON_EVERY_KIND, *self.functions)]
        return [*(Call(each, (column,)) for each in chosen if each.suits(sample)), *self.comparisons(column)]

    def keys(self, column: Column) -> list[Field]:
        """The fields on whose equality pairs may be found."""
        return [column, *(Derived(end, column, length) for end, length in self.shortenings)]

    @property
    def has_rare_words(self) -> bool:
        """Whether its values are long enough to be found by their rarest words."""
        return "word_jaccard" in self.functions


_ON_EVERY_KIND = ("same", "rarity")


@dataclass(frozen=True)
class Schema:
    """How to read a list's columns. `ALL` stands for those in `kinds`."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    date_order: Mapping[str, DateOrder] = field(default_factory=dict)
    treat_as_missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    treat_as_value: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # real, though they look like blanks
    mixed_alphabets: tuple[str, ...] = ()  # the columns whose values are compared across alphabets


def words_of(name: str) -> str:
    """A column's name as plain words.

    >>> words_of("billingAddress_2")
    'billing address'
    """
    return as_words(Texts.of([re.sub(r"(?<=[a-z])(?=[A-Z])|\d+", " ", name)])).strings()[0]
