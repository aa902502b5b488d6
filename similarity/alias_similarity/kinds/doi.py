"""Digital object identifiers, without `doi:` or a resolver's address."""

import re
from urllib.parse import unquote

import numpy as np

from alias_similarity.kind import ColumnSample, Kind, Topic
from alias_similarity.runtime.arrays import Mask
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.cells import CellReader, QuickRead, lower_case, trimmed
from alias_similarity.text.normalise import as_code

_PLAIN, _PREFIXES = lower_case(b"./-_():"), Texts.of(["https://", "http://", "www.", "dx.", "doi.org/", "doi:"])
_DOI = r"10\.\d{4,9}(?:\.\d+)*/\S+"
_PREFIX = (
    r"(?:(?:urn:|info:)?doi[ :/]*)?(?:(?:https?://)?[\w.-]*(?:doi|handle)[\w.-]*/|https?://\S+?/doi/(?:[a-z]+/)?)?"
)
# An old DOI may have a semicolon in it, so a mark parts two only where the next begins.
_SEPARATOR = re.compile(rf"(?<!doi)(?<!doi:)[,;| ]+(?={_PREFIX}10\.\d{{4}})| ?[,;|] |[,;|]$")


def are_dois(forms: Texts) -> Mask:
    """Which normal forms begin as a DOI does."""
    found = (forms.sizes() > 8) & forms.holding(b"/")
    rows = np.flatnonzero(found)
    for step, byte in enumerate(b"10."):
        found[rows] &= forms.items[forms.offsets[rows] + step] == byte
    return found


def _usual(texts: Texts) -> QuickRead:
    forms, unusual = trimmed(texts, _PLAIN, _PREFIXES, b"./")
    return forms, (unusual | ~are_dois(forms)) & (texts.sizes() > 0)


def _find(cell: str) -> list[str]:
    pieces = [piece for piece in _SEPARATOR.split(cell) if re.search(r"\d", piece)]
    found = [re.fullmatch(rf"{_PREFIX} ?({_DOI})(?: \[doi\])?", _unescaped(piece)) for piece in pieces]
    return [each[1] if each else piece for each, piece in zip(found, pieces, strict=True)] if any(found) else [cell]


def _unescaped(piece: str) -> str:
    """An address may have a query after the DOI, and escapes within it."""
    return unquote(piece.partition("?")[0] if "://" in piece else piece).lower()


def _rest(texts: Texts) -> Texts:
    forms = zip(texts.strings(), as_code(texts).strings(), strict=True)
    return Texts.of(text.rstrip("./") if re.fullmatch(_DOI, text) else code for text, code in forms)


_READER = CellReader(_usual, _find, _rest)


def _holds_dois(sample: ColumnSample) -> bool:
    return sample.share(r".*10\.\d{4}.*") >= 0.7 and _READER.share(sample.texts, _DOI) >= 0.7


DOI = Kind(
    "doi",
    "a DOI, or several",
    recognises=_holds_dois,
    form=_READER.normalise,
    functions=("checked_edit",),
    split=_READER.split,
    shortenings=(("suffix", 6),),
    topic=Topic.IDENTIFIER,
    is_code=True,
)
