"""Web addresses, without what does not change the page: the scheme, www, the fragment and tracking parameters.

The case of what follows the host counts, unless the whole address is in capitals.
"""

import re
from urllib.parse import unquote

import numpy as np

from alias_similarity.fields import Field, part
from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, call
from alias_similarity.text.cells import CellReader, QuickRead, after, as_spelt, before, lower_case, trimmed
from alias_similarity.text.normalise import as_code

_PLAIN, _PREFIXES = lower_case(b"./-_~:"), Texts.of(["https://", "http://", "//", "www."])
_SLASH, _POINT, _A, _Z = b"/.az"
_IS_ALPHANUMERIC = lower_case(b"") > 0
_HOST = r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|\d+(?:\.\d+){3}"
_ADDRESS = rf"(?i)(?:https?://|ftp://|//)?(?:www\.)?(?P<host>{_HOST})(?P<port>:\d+)?(?P<rest>[/?#].*)?"
# Commas and semicolons also occur inside an address, so they part two only where another plainly begins.
_SEPARATOR = re.compile(r"[,;|]* +[,;| ]*|[,;|]+(?=https?://|www\.|$)", re.IGNORECASE)
_TRACKING = re.compile(
    r"utm_\w+|(?:fb|g|d|ms|y|tw|tt)clid|[gw]braid|gclsrc|gad_\w+|srsltid|mc_[ce]id|igsh(?:id)?|_ga|_gl|_hsenc|_hsmi"
    r"|mkt_tok|(?:pk|mtm)_(?:campaign|source|medium|kwd|keyword|content)|ref_src|li_fat_id|phpsessid|jsessionid",
    re.IGNORECASE,
)
_MARKED = r"(?i)(https?://|www\.)\S+|[^/]+\.[a-z]{2,}/.*"
_CLEAR = r"(?i)(https?://|www\.)\S+|[^/]+\.(com|org|net|edu|gov|info|biz|[a-z]{2})(/.*)?"
_SURNAME = r"(?i)[^/.]+\.(li|wu|xu|yu|ng|ho|le|lu|hu|he|ma|do|vu|su|ko|lo|oh|im|an|gu|du|fu|ye|yi|ha|[a-z])"
_SITES = r"\w*(urls?|sites?|domains?|links?)|web\w*|www|homepage|hosts?|hostname"
_PEOPLE = r"user\w*|login|logon|handle|account|nick\w*|alias|\w*name|uid|author|owner|assignee"


def _usual(texts: Texts) -> QuickRead:
    forms, unusual = trimmed(texts, _PLAIN, _PREFIXES, b"/.")
    _restore_case(texts.offsets, texts.items, forms.offsets, forms.items)
    return forms, (unusual | forms.holding(b":") | ~forms.holding(b".") | (forms.sizes() < 4)) & (texts.sizes() > 0)


def _find(cell: str) -> list[str]:
    pieces = [each for piece in _SEPARATOR.split(cell) for each in _parted(piece.strip("<>\"'"))]
    dotted = [piece for piece in pieces if "." in piece]
    # Words after a single address may be the rest of a path with spaces in it.
    is_list = len(dotted) > 1 or len(pieces) == 1 or re.search(r"[,;|]( |$)", cell)
    return dotted if is_list and any(re.fullmatch(_ADDRESS, each) for each in dotted) else [cell]


def _parted(piece: str) -> list[str]:
    parts = re.split(r"[,;|]", piece)
    return parts if len(parts) > 1 and all(re.fullmatch(_ADDRESS, each) for each in parts) else [piece]


def _canonical(text: str) -> str:
    """Blank if the text is no address."""
    if not (found := re.fullmatch(_ADDRESS, text)):
        return ""
    rest, _, fragment = (found["rest"] or "").partition("#")
    path, _, query = rest.partition("?")
    parameters = sorted(each for each in query.split("&") if each and not _TRACKING.fullmatch(each.partition("=")[0]))
    port = "" if found["port"] in (None, ":80", ":443") else found["port"]
    route = fragment.lstrip("!").rstrip("/") if fragment.startswith(("/", "!")) else ""  # a single-page site's page
    ending = "?" * bool(parameters) + "&".join(parameters) + "#" * bool(route) + route
    site, page = found["host"].rstrip(".") + port, unquote(path.rstrip("/.") + ending)
    is_mixed = re.search("[A-Za-z0-9][A-Z]", page) and not (site + page).isupper()  # as the ids of short links are
    return re.sub(r"\s", "%20", site.lower() + (page if is_mixed else page.lower()))


def _rest(texts: Texts) -> Texts:
    forms = zip(as_spelt(texts.map(_canonical)).strings(), as_code(texts).strings(), strict=True)
    return Texts.of(form or code for form, code in forms)


READER = CellReader(_usual, _find, _rest, as_spelt)


def hosts(texts: Texts) -> Texts:
    found = before(READER.normalise(texts), b"/?#:")
    return found.change(~found.holding(b"."), lambda others: others.map(lambda text: ""))


def _holds_addresses(sample: ColumnSample) -> bool:
    if sample.share(r".*\w\.\w.*") < 0.7 or READER.share(sample.texts, _ADDRESS) < 0.7:
        return False
    if not sample.is_named(_SITES) and (sample.is_named(_PEOPLE) or sample.share(_SURNAME) >= 0.5):
        return READER.share(sample.texts, _MARKED) >= 0.5  # john.li is a login, though .li is a country's
    return READER.share(sample.texts, _CLEAR) >= 0.5


host = part("host", "site of {}", hosts)
url_path = part("url_path", "page of {}", lambda texts: after(READER.normalise(texts), b"/?#"))


def _by_parts(column: Field) -> list[Call]:
    return [call("same", host(column)), call("rarity", host(column)), call("edit", url_path(column))]


URL = Kind(
    "url",
    "a web address, or several",
    recognises=_holds_addresses,
    form=READER.normalise,
    functions=("edit", "nearly_same"),
    levels=Levels("the same address", different="another address"),
    comparisons=_by_parts,
    split=READER.split,
    shortenings=(("prefix", 8), ("suffix", 8)),
    topic=Topic.WEBSITE,
    is_code=True,
)


@kernel
def _restore_case(offsets: Array, items: Array, form_offsets: Array, forms: Array) -> None:
    """Copy each path back as it was written if it has a capital inside a word, and the address is not in capitals."""
    for row in range(len(offsets) - 1):
        first, size, stop = form_offsets[row], form_offsets[row + 1] - form_offsets[row], offsets[row + 1]
        while size and items[stop - 1] in (_SLASH, _POINT):
            stop -= 1
        has_lower, is_mixed, path = False, False, size
        for step in range(size - 1, -1, -1):
            byte = items[np.uint64(stop - size + step)]
            has_lower |= _A <= byte <= _Z
            path = step if byte == _SLASH else path
        for position in range(stop - size + path + 1, stop):
            is_mixed |= _A <= items[position] + 32 <= _Z and _IS_ALPHANUMERIC[items[position - 1]]
        for step in range(path if has_lower and is_mixed else size, size):
            forms[np.uint64(first + step)] = items[np.uint64(stop - size + step)]
