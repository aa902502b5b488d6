"""Email addresses, as they are delivered: without a display name, a plus tag or, at Gmail, dots."""

import re

import numpy as np

from alias_similarity.fields import Field, part
from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.kinds.url import hosts
from alias_similarity.runtime.arrays import Array, Mask
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, call
from alias_similarity.text.cells import CellReader, QuickRead, after, as_spelt, before, lower_case, read_by
from alias_similarity.text.normalise import as_code, as_punctuated

_PLAIN = lower_case(b"@.+-_")
_AT, _POINT, _PLUS, _G, _ZERO, _NINE = b"@.+g09"
_LONG_NUMBER = 7  # digits: so many after a plus are a phone or a ticket that the mail is for, and no tag
_GMAIL, _GOOGLEMAIL = (np.frombuffer(domain, np.uint8) for domain in (b"@gmail.com", b"@googlemail.com"))
_ADDRESS = r"[^@\s]+@[^@\s]+\.[^@\s]+"
_DISPLAY_NAME = re.compile(r'(?:"[^"]{0,200}"|[^<>;|,"]{0,200}) ?<([^<>@]*@[^<>]*)>')
_NAME_FIRST = re.compile(r"(?<![^;|,]) ?((?:[^\W\d_][^\s\d@;|,<>]{0,40} ){2,5})(?=([^\s@<>;|,]+)@)")
_LABEL = re.compile(r"\([^()@]*\)|mailto: ?|\?(?:subject|body|b?cc)=[^;|,]*|(?<![^\s;|,])[^\W\d]+:")


def _usual(texts: Texts) -> QuickRead:
    return read_by(_read, texts, _PLAIN)


def _without_name(found: re.Match[str]) -> str:
    """Only capitals tell the name in `Ann Lee al2@a.org` from the slips in `mary ann lee@a.org`."""
    words = found[1].split()
    is_name = all(word[0].isupper() and not word.isupper() for word in (words[0], words[-1]))
    return " " if is_name and not found[2].istitle() else found[0]


def _find(cell: str) -> list[str]:
    if "@" not in cell:
        return [cell.lower()]
    found, cell = [], _NAME_FIRST.sub(_without_name, cell).lower()
    for piece in re.split(r"[;|]|, ", _LABEL.sub(" ", _DISPLAY_NAME.sub(r";\1;", cell) if "<" in cell else cell)):
        # With one address, a comma or a space is a slip inside it.
        found += re.split(r"[,/\s]+", piece) if piece.count("@") > 1 else [piece]
    return [each.strip(" .,'\"()<>") for each in found if re.search(r"@|\w\.\w", each)]


def _rest(texts: Texts) -> Texts:
    forms = zip(texts.strings(), as_punctuated(texts).strings(), as_code(texts).strings(), strict=True)
    return Texts.of(_canonical(text, plain) if "@" in text[1:-1] else code for text, plain, code in forms)


def _canonical(text: str, unaccented: str) -> str:
    """Accents and signs are part of an address. Gmail allows no accent or apostrophe, so there they are slips."""
    name, _, site = re.sub(r'[\s,;:"()<>\[\]\\]', "", text).replace("\u2019", "'").strip(".").rpartition("@")
    if site in ("gmail.com", "googlemail.com"):
        name, site = re.sub(r"[\s,;:\"()<>\[\]\\.'\u2019]", "", unaccented.rpartition("@")[0]), "gmail.com"
    if (plus := name.find("+", 1)) > 0 and sum(map(str.isdigit, name[plus:])) < _LONG_NUMBER:
        name = name[:plus]
    return f"{name}@{site}"


_READER = CellReader(_usual, _find, _rest, as_spelt)


def _domains(texts: Texts) -> Texts:
    """Those of web addresses too, so that a site can be compared with an email."""
    domains, rows = after(_READER.normalise(texts), b"@"), np.flatnonzero(~texts.holding(b"@") | texts.holding(b"/"))
    sites = hosts(texts.take(rows))
    return domains.replace(rows[sites.sizes() > 0], sites.take(np.flatnonzero(sites.sizes())))


def _holds_emails(sample: ColumnSample) -> bool:
    return sample.share(r".*@.*") >= 0.7 and _READER.share(sample.texts, _ADDRESS) >= 0.7


# A value with no @ is all mailbox, so that it is still compared.
mailbox = part("mailbox", "mailbox of {}", lambda emails: before(emails, b"@"), after=_READER.normalise)
domain = part("domain", "domain of {}", _domains)


def _by_parts(column: Field) -> list[Call]:
    """`edit` of a whole address would count a long domain, which colleagues share."""
    return [call("same", mailbox(column)), call("edit", mailbox(column)), call("rarity", domain(column))]


EMAIL = Kind(
    "email",
    "an email address, or several",
    recognises=_holds_emails,
    form=_READER.normalise,
    functions=("nearly_same",),
    levels=Levels("the same address", different="another address"),
    comparisons=_by_parts,
    split=_READER.split,
    shortenings=(("prefix", 4), ("prefix", 8)),
    topic=Topic.EMAIL,
    is_code=True,
)


@kernel
def _read(offsets: Array, items: Array, table: Array, new_offsets: Array, new_items: Array, unusual: Mask) -> None:
    size = 0
    for row in range(len(unusual)):
        first, length = offsets[row], offsets[row + 1] - offsets[row]
        ats = at = pluses = others = 0
        for step in range(length):
            new_items[np.uint64(size + step)] = byte = table[items[np.uint64(first + step)]]
            ats, at = ats + (byte == _AT), at + step * (byte == _AT)
            pluses, others = pluses + (byte == _PLUS), others + (byte == 0)
        stop = size + length
        if others or ats != 1 or not 0 < at < length - 1 or _POINT in (new_items[size], new_items[stop - 1]):
            unusual[row] = length > 0
        elif pluses or new_items[size + at + 1] == _G:
            size = _delivered(new_items, size, size + at, stop)
        else:
            size = stop
        new_offsets[row + 1] = size


@kernel
def _delivered(items: Array, start: int, at: int, stop: int) -> int:
    """Rewrite an address in place. Returns where it now ends."""
    is_gmail, size = _spells(items, at, stop, _GMAIL) or _spells(items, at, stop, _GOOGLEMAIL), start
    tag, digits = at, 0
    for position in range(at - 1, start, -1):
        digits += _ZERO <= items[position] <= _NINE
        if items[position] == _PLUS:
            tag = position if digits < _LONG_NUMBER else at
    for position in range(start, tag):
        items[size] = items[position]
        size += not (is_gmail and items[position] == _POINT)
    for step in range(len(_GMAIL) if is_gmail else stop - at):
        items[size] = _GMAIL[step] if is_gmail else items[at + step]
        size += 1
    return size


@kernel
def _spells(items: Array, start: int, stop: int, word: Array) -> bool:
    step = 0
    while step < min(len(word), stop - start) and items[start + step] == word[step]:
        step += 1
    return step == len(word) == stop - start
