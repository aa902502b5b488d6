"""Cells that may hold several values, such as `ann@a.org; ann@b.org`. Their normal form is a sorted set."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from alias_similarity.runtime.arrays import Array, Mask, Ragged, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts
from alias_similarity.text.normalise import as_code, as_punctuated

Split = tuple[Texts, Ragged]
"""Single values, and for each cell the places of its own among them."""
QuickRead = tuple[Texts, Mask]
"""What a quick reader made of each cell, and which cells were too unusual for it."""

_ELEMENT = re.compile(r"""\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^,]*?)\s*(?:,|\Z)""", re.DOTALL)


def elements_of(cell: str) -> list[str] | None:
    r"""The elements of a list as JSON, Python or DuckDB writes one, or None for any other text.

    >>> elements_of('["a", "b, c"]'), elements_of(r"[a, 'O\'Neil', NULL]"), elements_of("a, b")
    (['a', 'b, c'], ['a', "O'Neil"], None)
    """
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    return [_unquoted(each) for each in _ELEMENT.findall(cell[1:-1]) if each not in ("", "NULL", "null", "None")]


def _unquoted(element: str) -> str:
    if len(element) < 2 or element[0] not in "'\"" or element[0] != element[-1]:
        return element
    with contextlib.suppress(ValueError):
        return str(json.loads(element)).encode(errors="replace").decode()
    return re.sub(r"\\(.)", r"\1", element[1:-1])


def split_each(cells: Iterable[str], find: Callable[[str], list[str]]) -> Split:
    found = list(map(find, cells))
    values = Texts.of(value for own in found for value in own)
    return values, Ragged(offsets_of(np.fromiter(map(len, found), np.int64, len(found))), np.arange(len(values)))


def by_cell(values: Texts, places: Ragged) -> list[list[str]]:
    strings = values.take(places.items).strings()
    return [strings[start:stop] for start, stop in pairwise(places.offsets.tolist())]


def as_sets(values: Texts, places: Ragged) -> Texts:
    """Each cell's different values, in order, with spaces between them."""
    return Texts.of(" ".join(sorted(set(own) - {""})) for own in by_cell(values, places))


@dataclass(frozen=True)
class CellReader:
    """Reads cells of one kind: those with one plain value by a kernel, and each distinct other one in Python."""

    usual: Callable[[Texts], QuickRead]
    find: Callable[[str], list[str]]  # the values in an unusual cell, without labels; it gets the cell after `fold`
    rest: Callable[[Texts], Texts] = as_code  # normalises a value that is still unusual once it has been found
    fold: Callable[[Texts], Texts] = as_punctuated

    def normalise(self, cells: Texts) -> Texts:
        def as_set(unusual: Texts) -> Texts:
            values, places = self._split_unusual(unusual)
            return as_sets(self._normalise_found(values), places)

        return _completed(self.usual(cells), cells, as_set)

    def detail(self, cells: Texts, usual: Callable[[Texts], QuickRead], is_shared: bool = False) -> Texts:
        """What another quick reader finds in each cell: for several values, that of each, or a dash where it has none.

        With `is_shared`, a cell's only detail holds for all its values, as a country code written once does.
        """

        def listed(forms: list[str], details: list[str]) -> str:
            stated = {(form, detail) for form, detail in zip(forms, details, strict=True) if detail}
            different = {detail for _, detail in stated}
            if not different or (is_shared and len(different) == 1):
                return "".join(different)
            silent = {(form, "-") for form in set(forms) - {form for form, _ in stated}}
            return " ".join(detail for _, detail in sorted(stated | silent))

        def of_each(unusual: Texts) -> Texts:
            values, places = self._split_unusual(unusual)
            forms, details = by_cell(self._normalise_found(values), places), by_cell(usual(values)[0], places)
            return Texts.of(map(listed, forms, details, strict=False))

        return _completed(usual(cells), cells, of_each)

    def split(self, cells: Texts) -> Split:
        unusual = self.usual(cells)[1]
        plain, rows = np.flatnonzero(~unusual), np.flatnonzero(unusual)
        values, places = self._split_unusual(cells.take(rows))
        values, owners = cells.take(plain).followed_by(values), np.append(plain, rows[places.owners()])
        return values, Ragged.of_owners(owners, np.arange(len(owners)), len(cells))

    def share(self, cells: Sequence[str], pattern: str) -> float:
        """Of these cells, those in which half of the values or more match as a whole."""
        found = by_cell(*self._split_unusual(Texts.of(cells)))
        matches = ([bool(re.fullmatch(pattern, value)) for value in own] for own in found if own)
        verdicts = [2 * sum(each) >= len(each) for each in matches]
        return sum(verdicts) / max(len(verdicts), 1)

    def _split_unusual(self, cells: Texts) -> Split:
        folded = self.fold(cells.map(_on_one_line)).strings()
        return split_each(folded, lambda cell: self.find(cell) if cell else [])

    def _normalise_found(self, values: Texts) -> Texts:
        return _completed(self.usual(values), values, self.rest)


def as_spelt(texts: Texts) -> Texts:
    """With one width, single spaces and nothing invisible. Case and accents stay."""

    def tidied(text: str) -> str:
        if not text.isascii():
            text = "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")
        return " ".join(text.split())

    return texts.map(tidied)


def _on_one_line(cell: str) -> str:
    elements = elements_of(cell)
    return " | ".join(cell.splitlines() if elements is None else elements)


def _completed(reading: QuickRead, cells: Texts, slowly: Callable[[Texts], Texts]) -> Texts:
    read, unusual = reading
    if not len(rows := np.flatnonzero(unusual)):
        return read
    return read.replace(rows, cells.take(rows).change(np.ones(len(rows), np.bool_), slowly))


def read_by(reader: Callable[..., object], cells: Texts, *options: object, extra: int = 0) -> QuickRead:
    """Run a kernel that takes the cells, the options and then its results. It may add `extra` bytes to a cell."""
    offsets, items = np.zeros_like(cells.offsets), np.empty(len(cells.items) + extra * len(cells), np.uint8)
    unusual = np.zeros(len(cells), np.bool_)
    reader(cells.offsets, cells.items, *options, offsets, items, unusual)
    return Texts(offsets, items[: offsets[-1]]), unusual


def lower_case(marks: bytes) -> Array:
    """A table from ASCII's letters and digits, and these marks, to their lower case, and from any other byte to 0."""
    return np.array([ord(chr(b).lower()) * (bytes([b]).isalnum() or b in marks) for b in range(256)], np.uint8)


def trimmed(cells: Texts, table: Array, prefixes: Texts, endings: bytes) -> QuickRead:
    """Cells through a `lower_case` table, less any of these prefixes in their order, and these marks at their ends."""
    return read_by(_trim, cells, table, prefixes.offsets, prefixes.items, np.isin(np.arange(256), list(endings)))


def before(texts: Texts, marks: bytes) -> Texts:
    """Each word as far as the first of these marks.

    >>> before(Texts.of(["a@b c@d", "e"]), b"@").strings(), after(Texts.of(["a@b c@d", "e"]), b"@").strings()
    (['a c', 'e'], ['b d', ''])
    """
    return read_by(_cut, texts, np.isin(np.arange(256), list(marks)), False)[0]


def after(texts: Texts, marks: bytes) -> Texts:
    """What follows the first of these marks in each word."""
    return read_by(_cut, texts, np.isin(np.arange(256), list(marks)), True)[0]


@kernel
def _trim(
    offsets: Array,
    items: Array,
    table: Array,
    prefix_offsets: Array,
    prefixes: Array,
    endings: Mask,
    new_offsets: Array,
    new_items: Array,
    unusual: Mask,
) -> None:
    size = 0
    for row in range(len(unusual)):
        start, stop = offsets[row], offsets[row + 1]
        for prefix in range(len(prefix_offsets) - 1):
            at, step, length = prefix_offsets[prefix], 0, prefix_offsets[prefix + 1] - prefix_offsets[prefix]
            while step < min(length, stop - start) and table[items[start + step]] == prefixes[at + step]:
                step += 1
            start += length * (step == length)
        while start < stop and endings[items[stop - 1]]:
            stop -= 1
        odd = False
        for position in range(start, stop):
            new_items[np.uint64(size)] = byte = table[items[np.uint64(position)]]
            odd |= byte == 0
            size += 1
        new_offsets[row + 1], unusual[row] = size, odd


@kernel
def _cut(
    offsets: Array, items: Array, marks: Mask, keep_end: bool, new_offsets: Array, new_items: Array, unusual: Mask
) -> None:
    size = 0
    for row in range(len(unusual)):
        start, is_past = size, False
        for position in range(offsets[row], offsets[row + 1]):
            byte = items[np.uint64(position)]
            new_items[np.uint64(size)] = byte
            if byte == SPACE:
                size += size > start and new_items[size - 1] != SPACE
                is_past = False
            else:
                size += is_past if keep_end else not (is_past or marks[byte])
                is_past |= marks[byte]
        size -= size > start and new_items[size - 1] == SPACE
        new_offsets[row + 1] = size
