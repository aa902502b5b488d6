"""Web addresses, without what does not change the page: the scheme, www, the fragment and tracking parameters."""

import re
from urllib.parse import unquote

from alias_similarity.fields import Field, part
from alias_similarity.kind import ColumnSample, Kind, Topic
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Call, call
from alias_similarity.text.cells import CellReader, Reading, after, before, lower_case, trimmed
from alias_similarity.text.normalise import as_code, as_punctuated

_PLAIN, _PREFIXES = lower_case(b"./-_~:"), Texts.of(["https://", "http://", "//", "www."])
_HOST = r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|\d+(?:\.\d+){3}"
_ADDRESS = rf"(?:https?://|ftp://|//)?(?:www\.)?(?P<host>{_HOST})(?P<port>:\d+)?(?P<rest>[/?#].*)?"
# Commas and semicolons also occur inside an address, so they part two only where another plainly begins.
_SEPARATOR = re.compile(r"[,;|]* +[,;| ]*|[,;|]+(?=https?://|www\.|$)")
_TRACKING = re.compile(
    r"utm_\w+|(?:fb|g|d|ms|y|tw|tt)clid|[gw]braid|gclsrc|gad_\w+|srsltid|mc_[ce]id|igsh(?:id)?|_ga|_gl|_hsenc|_hsmi"
    r"|mkt_tok|(?:pk|mtm)_(?:campaign|source|medium|kwd|keyword|content)|ref_src|li_fat_id|phpsessid|jsessionid"
)
_CLEAR = r"(https?://|www\.)\S+|[^/]+\.(com|org|net|edu|gov|info|biz|[a-z]{2})(/.*)?"


def _usual(texts: Texts) -> Reading:
    forms, unusual = trimmed(texts, _PLAIN, _PREFIXES, b"/.")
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
    return re.sub(r"\s", "%20", unquote(found["host"].rstrip(".") + port + path.rstrip("/.") + ending))


def _rest(texts: Texts) -> Texts:
    forms = zip(as_punctuated(texts.map(_canonical)).strings(), as_code(texts).strings(), strict=True)
    return Texts.of(form or code for form, code in forms)


READER = CellReader(_usual, _find, _rest)


def hosts(texts: Texts) -> Texts:
    found = before(READER.normalise(texts), b"/?#:")
    return found.change(~found.holding(b"."), lambda others: others.map(lambda text: ""))


def _holds_addresses(sample: ColumnSample) -> bool:
    if sample.share(r".*\w\.\w.*") < 0.7 or READER.share(sample.texts, _ADDRESS) < 0.7:
        return False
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
    comparisons=_by_parts,
    split=READER.split,
    shortenings=(("prefix", 8), ("suffix", 8)),
    topic=Topic.WEBSITE,
    is_code=True,
)
