"""What a similarity compares: a column, several joined, the whole record, or something derived from one."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import jellyfish
import pyarrow as pa
import pyarrow.compute as pc

from alias_similarity.runtime.texts import Texts


def quoted(text: str) -> str:
    """A string as the rules language writes it."""
    return json.dumps(text, ensure_ascii=False)


@dataclass(frozen=True)
class Column:
    name: str

    def __str__(self) -> str:
        return quoted(self.name)


@dataclass(frozen=True)
class WholeRecord:
    def __str__(self) -> str:
        return "ALL"


@dataclass(frozen=True)
class SourceList:
    """Which of a link's lists a record is from. Rules cannot name it."""


@dataclass(frozen=True)
class Joined:
    parts: tuple[Field, ...]

    def __str__(self) -> str:
        return f"joined({', '.join(map(str, self.parts))})"


@dataclass(frozen=True)
class Across:
    """One record's first part against the other's second, whichever way round is more alike."""

    parts: tuple[Field, Field]

    def __str__(self) -> str:
        return f"across({', '.join(map(str, self.parts))})"


@dataclass(frozen=True)
class Transform:
    """A function from each value of a field to a new one."""

    wording: str  # with {} for the field
    apply: Callable[[Texts], Texts]
    is_part: bool = False  # see `part`
    after: Callable[[Texts], Texts] | None = None


@dataclass(frozen=True)
class Derived:
    transform: str
    source: Field
    length: int | None = None

    def __str__(self) -> str:
        return f"{self.transform}({self.source}{'' if self.length is None else f', {self.length}'})"

    def apply(self, texts: Texts) -> Texts:
        return SLICES[self.transform](texts, self.length) if self.length else TRANSFORMS[self.transform].apply(texts)

    @property
    def is_part(self) -> bool:
        return not self.length and TRANSFORMS[self.transform].is_part


Field = Column | WholeRecord | SourceList | Joined | Across | Derived
ALL, SOURCE = WholeRecord(), SourceList()


def columns_of(field: Field) -> list[str]:
    """The columns that a field names."""
    match field:
        case Column(name):
            return [name]
        case Joined(parts) | Across(parts):
            return [name for part in parts for name in columns_of(part)]
        case Derived(source=source):
            return columns_of(source)
    return []


def has_whole_record(field: Field) -> bool:
    match field:
        case Joined(parts) | Across(parts):
            return any(map(has_whole_record, parts))
        case Derived(source=source):
            return has_whole_record(source)
    return field == ALL


def _slice(texts: Texts, start: int, stop: int | None) -> Texts:
    return Texts.from_arrow(pa.chunked_array([pc.utf8_slice_codeunits(texts.to_arrow(), start, stop)]))


def _each(change: Callable[[str], str]) -> Callable[[Texts], Texts]:
    return lambda texts: texts.map(change)


def _phonetic(encode: Callable[[str], str]) -> Callable[[Texts], Texts]:
    # These codes know English spelling only. Any other value stands for itself.
    return _each(lambda text: (text.isascii() and text[0].isalpha() and encode(text)) or text)


SLICES: dict[str, Callable[[Texts, int], Texts]] = {
    "prefix": lambda texts, length: _slice(texts, 0, length),
    "suffix": lambda texts, length: _slice(texts, -length, None),
}
TRANSFORMS = {
    "soundex": Transform("sound of {}", _phonetic(jellyfish.soundex)),
    "metaphone": Transform("pronunciation of {}", _phonetic(jellyfish.metaphone)),
    "initials": Transform("initials of {}", _each(lambda text: "".join(word[0] for word in text.split()))),
    "first_word": Transform("first word of {}", _each(lambda text: text.partition(" ")[0])),
    "last_word": Transform("last word of {}", _each(lambda text: text.rpartition(" ")[2])),
    "sorted_words": Transform("{} in any word order", _each(lambda text: " ".join(sorted(text.split())))),
}


def part(
    name: str, wording: str, extract: Callable[[Texts], Texts], after: Callable[[Texts], Texts] | None = None
) -> Callable[[Field], Derived]:
    """Let rules name a part of a value, as in `house_number("address")`. Returns the maker of that field.

    `extract` gives a blank for a value that lacks the part. Whatever their column's kind, it gets the values as
    written, or as the normaliser `after` leaves them.
    """
    TRANSFORMS[name] = Transform(wording, extract, is_part=True, after=after)
    return lambda source: Derived(name, source)
