"""Values that stand for a blank, such as `n/a`, and those that only look as if they did."""

import re

import numpy as np

from alias_similarity.columns.inference import infer_kind, sample_of
from alias_similarity.kind import Kind
from alias_similarity.kinds.number import NUMBER
from alias_similarity.records.values import Values
from alias_similarity.text.normalise import as_bare

# The first two are matched against a value with its case, spaces and punctuation removed.
_SURE = re.compile(
    r"na|nan|nil|null|none|unk|unknown|undefined|missing|blank|empty|tbd|tba|x{3,}"
    r"|not(applicable|available|known|given|provided|specified|stated)|no(data|name|phone|email|address)"
    r"|0{5,}|9{7,}|(1[89]000101|0?10?11900|00010101|99991231|18991230|17530101)(t?0{3,}z?)?"
)
_DOUBTFUL = re.compile(r"[a-z]{0,4}((\d)\2{4,}|0?1234567890?)|(19700101|0?10?11970)(t?0{3,}z?)?")
_SURE_AS_WRITTEN = re.compile(
    r"#(VALUE!|REF!|DIV/0!|NAME\?|NUM!)|(?i:(no|none|no.?e?mail|no.?reply|na|null|unknown)@\S+)"
)
_GIVEN_NAMES, _SURNAMES = ("Na", "Nan", "Nil"), ("Null", "Blank")  # unlike NA, NaN and null
_FEWEST_DOUBTFUL, _RIVALS = 5, 10


def placeholders_in(written: Values, kind: Kind | None = None, lone: bool = False) -> tuple[str, ...]:
    """Those on several rows of a column, or with `lone` on any. One that could be real must far outnumber the rest."""
    common = np.flatnonzero(written.counts >= max(2 - lone, written.rows // 2000))
    texts = written.texts.take(common)
    counts = dict(zip(texts.strings(), written.counts[common].tolist(), strict=True))
    usual = np.sort(written.counts)[-min(_RIVALS, (len(written.texts) + 1) // 2)] if len(common) else 0
    outstanding = {text for text, count in counts.items() if count >= max(_FEWEST_DOUBTFUL, 3 * usual)}
    found = {
        text
        for text, bare in zip(counts, as_bare(texts).strings(), strict=True)
        if _is_sure(text, bare)
        or (text in outstanding and (_DOUBTFUL.fullmatch(bare) or text in _SURNAMES or text.startswith("test@")))
    }
    if not (found or outstanding):
        return ()
    rest = [text for text in sample_of(written) if text not in found]
    kind = kind or infer_kind("", written, found)
    if kind.is_code and len(written.texts) >= written.rows / 4:
        found |= {text for text in outstanding if _lacks_the_form(text, rest)}
    return tuple(sorted(text for text in found if not _fits_in(text, kind, rest)))


def is_placeholder(text: str) -> bool:
    """For a value with no column around it: only if nothing real looks like it."""
    return _is_sure(text, re.sub(r"[\W_]", "", text.lower())) and not re.fullmatch(r"[A-Z]{2,3}|na|[\d.,]+", text)


def _is_sure(text: str, bare: str) -> bool:
    return bool(_SURE.fullmatch(bare) or _SURE_AS_WRITTEN.fullmatch(text)) and text not in (*_GIVEN_NAMES, *_SURNAMES)


def _lacks_the_form(text: str, column: list[str]) -> bool:
    """Whether it is words, in any language, among phones, dates or emails."""
    return len(column) >= 20 and not re.search(r"[\d@]", text) and _share(r".*[\d@].*", column) >= 0.9


def _fits_in(text: str, kind: Kind, column: list[str]) -> bool:
    """NA is Namibia among short codes, and 9999999 an amount among amounts."""
    if re.fullmatch(r"[A-Z]{2,3}", text):
        return _share(r"[A-Z][A-Z\d]{0,3}", column) >= 0.8
    if re.fullmatch(r"[a-z]{2}", text):
        return _share(r"[a-z]{2}", column) >= 0.8
    return kind == NUMBER and bool(re.fullmatch(r"[^\w#]*\d[\d.,' ]*", text))


def _share(pattern: str, texts: list[str]) -> float:
    return sum(1 for text in texts if re.fullmatch(pattern, text, re.DOTALL)) / max(len(texts), 1)
