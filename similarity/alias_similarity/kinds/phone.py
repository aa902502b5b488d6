"""Phone numbers of any country, with or without its code. They are compared by their national numbers."""

import re
from functools import partial

from alias_similarity.fields import part
from alias_similarity.kind import NUMBER_LEVELS, ColumnSample, Kind, Topic
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.cells import CellReader
from alias_similarity.text.dialling import COUNTRY, EXTENSION, NATIONAL, ZONE, read_phones

_EXTENSION = r"(?:x|ext[a-z]*|anexo|ramal|poste|int[a-z]*|dw|durchwahl|toestel|wew|\u0434\u043e\u0431|#)[ .:=]*"
_SEPARATOR = re.compile(rf"[,;|](?! ?{_EXTENSION}\d)| (?:or|and|&) |(?<=\d) (?=\+\d)")
_LABELLED = re.compile(
    rf"(?:[^\d+]*[ :.])?'?(?P<number>\(?\+?[\d(][\d ()./-]*\d)\)?"
    rf"(?:[ ,;(]*{_EXTENSION}(?P<extension>\d{{1,7}})\)?)?(?:[ (]\D*)?"
)
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212, 0x30FC], "-")

_NAMES = r"\w*(phones?|tele[fp]h?on\w*)|tel|tlf|ph|mobile?|mob|cell|celular|movil|handy|gsm|fax|whatsapp|msisdn"
_OTHERS = (
    "skus?|accounts?|acct|iban|invoice|order|serial|part|item|product|model|policy|tracking|licen[cs]e|passport|ssn|tax"
    "|vat|id|ref|reference|code"
)
_NUMBER = r"(?=([^\dx]*\d){6,18}(x\d+)?$)(?!.?\d+\.\d\d?$(?<!\.0))[+(\d][\d ()+./x-]+"
_LONG = r"(?=(\D*\d){10})"  # postcodes have fewer digits
_MARKED = rf"(?=(\D*\d){{8}})(\(?\+|[\d ]{{0,4}}\(\d{{1,5}}\)).*|{_LONG}0(0|11)[ -]?[1-9]\d{{0,2}} .*"
_GROUPS = (
    r"0[1-9]\d{0,3}[ /-].*",
    r"0\d(\.\d\d){4}",
    r"([18][ .-])?\d{3}[ .-]\d{3}[ .-]\d\d[ -]?\d\d",
    r"\d\d \d{4,5}-\d{4}",
    r"1\d\d[ -]\d{4}[ -]\d{4}",
)
_GROUPED = rf"{_LONG}({'|'.join(_GROUPS)})(x\d+)?"


def _find(cell: str) -> list[str]:
    pieces = [each.strip() for piece in _SEPARATOR.split(cell.translate(_DASHES)) for each in _parted(piece)]
    numbers = {piece: _bare(piece) for piece in _rejoined(list(filter(_digits, pieces)))}
    return [number or piece for piece, number in numbers.items()] if any(numbers.values()) else [cell]


def _parted(piece: str) -> list[str]:
    """A slash may also follow an area code, and a space parts numbers only if each is written without any."""
    for mark in "/ ":
        if mark in piece and min(map(_digits, piece.strip().split(mark))) >= 7:
            return piece.strip().split(mark)
    return piece.split(" / ") if min(map(_digits, piece.split(" / "))) >= 7 else [piece]


def _rejoined(pieces: list[str]) -> list[str]:
    """A line may also break within a number, as after its area code."""
    whole = pieces[:1]
    for piece in pieces[1:]:
        sizes = _digits(whole[-1]), _digits(piece)
        if sizes[0] < 6 or (sizes[1] < 6 and sum(sizes) <= 11):
            whole[-1] += f" {piece}"
        else:
            whole.append(piece)
    return whole


def _bare(piece: str) -> str | None:
    """The number without its label, and with any extension after an x."""
    found = _LABELLED.fullmatch(piece)
    if not found or _digits(found["number"]) < 6:
        return None
    return found["number"] + (f"x{found['extension']}" if found["extension"] else "")


def _digits(text: str) -> int:
    return sum(map(str.isdigit, text))


_READER = CellReader(partial(read_phones, part=NATIONAL), _find)


def _country_codes(texts: Texts) -> Texts:
    return _READER.detail(texts, partial(read_phones, part=COUNTRY), is_shared=True)


def _zones(texts: Texts) -> Texts:
    """North America has no trunk 0, so 020 7946 0123 is not +1 207 946 0123."""
    return _READER.detail(texts, partial(read_phones, part=ZONE), is_shared=True)


def _extensions(texts: Texts) -> Texts:
    return _READER.detail(texts, partial(read_phones, part=EXTENSION))


def _holds_phones(sample: ColumnSample) -> bool:
    """Bare digits could be anything, so they need the column's name, or a trunk zero on nearly all."""
    if sample.with_digits < 0.6:
        return False
    share = partial(_READER.share, sample.texts)
    if sample.is_named(_NAMES):
        return share(_NUMBER) >= 0.6
    if sample.is_named(_OTHERS) and not sample.is_named("contact"):
        return share(_NUMBER) >= 0.8 and share(r"\(?\+.*") >= 0.5
    return share(_NUMBER) >= 0.8 and (share(_MARKED) >= 0.1 or share(_GROUPED) >= 0.3 or share(r"0[1-9]\d{8,9}") >= 0.8)


part("country_code", "country code of {}", _country_codes)
part("extension", "extension of {}", _extensions)
part("national_number", "{} without country code or extension", _READER.normalise)

PHONE = Kind(
    "phone",
    "a phone number, or several",
    recognises=_holds_phones,
    form=_READER.normalise,
    functions=("edit", "nearly_same"),
    levels=NUMBER_LEVELS,
    details=(_country_codes, _extensions, _zones),
    split=_READER.split,
    shortenings=(("prefix", 4), ("suffix", 4)),
    topic=Topic.PHONE,
    is_code=True,
)
