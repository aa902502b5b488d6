"""Several short items in a cell, such as tags or codes, in any order."""

import re
from collections import Counter

from alias_similarity.kind import ColumnSample, Kind, Levels
from alias_similarity.kinds.short_text import PHRASE_FUNCTIONS
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.cells import Split, as_sets, elements_of, split_each
from alias_similarity.text.normalise import as_punctuated, as_words
from alias_similarity.text.signs import with_signs_as_words

_SEPARATOR = re.compile(r"[,;|\n\r\u3001\uff0c\uff1b]")
_FEWEST_CELLS = 10
_UNORDERED = r"tags?|keywords?|labels?|categor(y|ies)|genres?|skills?|topics?|interests?|subjects?|languages?|colou?rs?"
_ORDERED = (
    "routes?|itinerar(y|ies)|journeys?|trips?|legs?|stops|waypoints|via|paths?|steps|sequences?|rankings?|breadcrumbs?"
)


def _as_item(texts: Texts) -> Texts:
    return as_words(with_signs_as_words(as_punctuated(texts)))


def _items(cell: str) -> list[str]:
    elements = elements_of(cell)
    return [item.strip() for item in (_SEPARATOR.split(cell) if elements is None else elements) if item.strip()]


def _split(cells: Texts) -> Split:
    values, places = split_each(cells.strings(), _items)
    return _as_item(values), places


def _normalise(cells: Texts) -> Texts:
    """Words stay apart, so that an item that is spelt another way still shares some."""
    has_several = cells.holding(b",;|\n\r[\xe3\xef")  # the last two begin the wide marks
    return _as_item(cells.change(has_several, lambda some: as_sets(*_split(some))))


def _holds_lists(sample: ColumnSample) -> bool:
    """The parts of an address or a name are no list: they differ in shape, and each keeps its place."""
    if sample.is_named(_ORDERED) and not sample.is_named(_UNORDERED):
        return False
    cells = [_items(text.lower()) for text in sample.texts]
    several = [items for items in cells if len(items) > 1]
    items = [item for own in cells for item in own]
    if not several or sum(len(item.split()) for item in items) > 3 * len(items):
        return False
    if sample.share(r"\[[^\[\]{}]*\]") >= 0.9:
        return _share(r"-?\d*\.\d+(e.*)?", items) < 0.5  # the order of a vector's numbers matters
    sizes = Counter(map(len, cells))
    if len(several) < max(0.3 * len(cells), _FEWEST_CELLS) or max(sizes.values()) > 0.8 * len(cells):
        return False
    if _share(r"(?=.*\d)[\w.-]{4,}", items) >= 0.9:
        return True
    if _share(r".*\d.*", items) > 0.2:
        return False
    if not sizes[1] and sample.share(r"[A-Z].*") >= 0.8 and not sample.is_named(_UNORDERED):
        return False  # proper names that never stand alone may be the stops of a route
    firsts = {own[0] for own in several}
    moves_about = sum(own[-1] in firsts for own in several) >= 0.3 * len(several)
    if sample.share(r".*,.*") < 0.05:
        return moves_about
    return moves_about and len(several) - sizes[2] >= 0.1 * len(cells) and _share(r"\S+", items) >= 0.5


def _share(pattern: str, items: list[str]) -> float:
    return sum(1 for item in items if re.fullmatch(pattern, item)) / len(items)


LIST = Kind(
    "list",
    "several short items, such as tags, in any order",
    recognises=_holds_lists,
    form=_normalise,
    functions=(*PHRASE_FUNCTIONS, "nearly_same"),
    levels=Levels("the same items"),
    split=_split,
    shortenings=(("prefix", 5), ("suffix", 8)),
    is_text=True,
)
