"""What a column holds, which decides how it is normalised and what compares it by default."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from alias_similarity.errors import AliasError, unknown
from alias_similarity.kinds.moments import as_moment
from alias_similarity.kinds.normalise import as_code, as_punctuated, as_unpunctuated, as_words
from alias_similarity.kinds.parsing import DateOrder, as_date, as_number
from alias_similarity.runtime.texts import Texts


class Form(Enum):
    """A way to normalise a value."""

    WRITTEN = auto()
    PUNCTUATED = auto()
    WORDS = auto()
    UNPUNCTUATED = auto()
    CODE = auto()
    NUMBER = auto()
    DATE = auto()
    MOMENT = auto()

    def apply(self, texts: Texts, date_order: DateOrder | None) -> Texts:
        if self in (Form.DATE, Form.MOMENT):
            return (as_date if self is Form.DATE else as_moment)(texts, date_order)
        return texts if self is Form.WRITTEN else _NORMALISERS[self](texts)


_NORMALISERS = {
    Form.PUNCTUATED: as_punctuated,
    Form.WORDS: as_words,
    Form.UNPUNCTUATED: as_unpunctuated,
    Form.CODE: as_code,
    Form.NUMBER: as_number,
}


class Kind(StrEnum):
    NAME = "name"
    SHORT_TEXT = "short text"
    LONG_TEXT = "long text"
    CODE = "code"
    NUMBER = "number"
    DATE = "date"
    COORDINATES = "coordinates"

    @classmethod
    def named(cls, name: str) -> "Kind":
        try:
            return cls(name.lower().replace("_", " ").replace("-", " "))
        except ValueError:
            raise AliasError(unknown("kind of column", name, [kind.value for kind in cls])) from None

    @property
    def form(self) -> Form:
        return _FORMS.get(self, Form.WORDS)


_FORMS = {Kind.CODE: Form.CODE, Kind.NUMBER: Form.NUMBER, Kind.DATE: Form.DATE, Kind.COORDINATES: Form.WRITTEN}
TEXT_KINDS = (Kind.NAME, Kind.SHORT_TEXT, Kind.LONG_TEXT)


@dataclass(frozen=True)
class Schema:
    """How to read a list's columns. `ALL` stands for those in `kinds`."""

    kinds: Mapping[str, Kind] = field(default_factory=dict)
    date_order: Mapping[str, DateOrder] = field(default_factory=dict)
    treat_as_missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    treat_as_value: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # real, though they look like blanks
