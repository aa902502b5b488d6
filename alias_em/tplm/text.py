"""A pair of records as the model reads it: `COL name VAL value` for each, cut to length, with shared words marked."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Row = Mapping[str, str]
RowPair = tuple[Row, Row]

# A token's mark is 0 outside a value. In one, it tells the kind of word, and whether the other record has it too.
MARKS = 7
_PLAIN, _NUMBER, _CODE = 1, 3, 5
_WORD = re.compile(r"\S{1,32}")  # bounded, as some scripts have no spaces
_SHORTEST_CODE = 4
_REMEMBERED = 100_000


@dataclass(frozen=True)
class _Word:
    tokens: Sequence[int]
    bare: str  # without case or punctuation
    kind: int


@dataclass(frozen=True)
class _Record:
    words: list[_Word]  # those that the model reads
    bare_words: frozenset[str]  # these two are of the whole record, so that a word that was cut is still found
    squeezed: str

    def has(self, word: _Word) -> bool:
        return word.bare in self.bare_words or (word.kind == _CODE and word.bare in self.squeezed)


class PairReader:
    """Turns a pair of rows into the model's tokens. Each distinct word is tokenised once, and each record cut once."""

    def __init__(self, tokenise: Callable[[str], Sequence[int]], tokens_per_record: int) -> None:
        self._tokenise, self._budget = tokenise, tokens_per_record
        self._word = functools.lru_cache(_REMEMBERED)(self._read_word)
        self._record = functools.lru_cache(_REMEMBERED)(self._read_record)

    def __call__(self, pair: RowPair) -> list[tuple[list[int], list[int]]]:
        """The tokens and the marks of each side."""
        left, right = (self._record(tuple(row.items())) for row in pair)
        return [_marked(left, right), _marked(right, left)]

    def _read_word(self, text: str) -> _Word:
        bare = "".join(filter(str.isalnum, text.casefold()))
        kind = _PLAIN if bare else 0
        if any(map(str.isdigit, bare)):
            kind = _CODE if len(bare) >= _SHORTEST_CODE else _NUMBER
        return _Word(self._tokenise(f" {text}"), bare, kind)

    def _read_record(self, row: tuple[tuple[str, str], ...]) -> _Record:
        fields = [(name, words) for name, value in row if (words := list(map(self._word, _WORD.findall(value))))]
        headings = [
            _Word([token for text in ("COL", *name.split(), "VAL") for token in self._word(text).tokens], "", 0)
            for name, _ in fields
        ]
        kept = _cut([words for _, words in fields], [len(each.tokens) for each in headings], self._budget)
        read = [word for heading, words in zip(headings, kept, strict=True) if words for word in (heading, *words)]
        bare = [word.bare for _, words in fields for word in words]
        return _Record(read, frozenset(bare), "".join(bare))


def _marked(record: _Record, other: _Record) -> tuple[list[int], list[int]]:
    tokens: list[int] = []
    marks: list[int] = []
    for word in record.words:
        tokens += word.tokens
        marks += [word.kind and word.kind + other.has(word)] * len(word.tokens)
    return tokens, marks


def _cut(fields: list[list[_Word]], headings: list[int], budget: int) -> list[list[_Word]]:
    """The words that fit. Codes come first, then the opening words of every field, and last what is said twice."""
    queue, seen = [], set()
    for field in sorted(range(len(fields)), key=lambda field: len(fields[field])):
        for place, word in enumerate(fields[field]):
            urgency = 2 if word.bare in seen or not word.bare else 0 if word.kind == _CODE else 1
            # A long field gives way to a short one, which is more often a name than a description.
            queue.append((urgency, place * len(fields[field]), field, place))
            seen.add(word.bare)
    kept: list[set[int]] = [set() for _ in fields]
    for *_, field, place in sorted(queue):
        if (cost := len(fields[field][place].tokens) + (0 if kept[field] else headings[field])) <= budget:
            kept[field].add(place)
            budget -= cost
    return [[words[place] for place in sorted(places)] for words, places in zip(fields, kept, strict=True)]
