"""The quantities and ordinals in titles, such as 750 ml and Vol. 2: what they state, and their one spelling."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from alias_similarity.runtime.texts import Texts
from alias_similarity.text import ordinals, units
from alias_similarity.text.normalise import as_punctuated, as_words
from alias_similarity.text.phrases import CLOSES, IN_CODE, JOINS, LEADS, NAMES, NUMERAL, OPENS, PhraseFinder, Phrases
from alias_similarity.text.signs import MINUS, with_signs_as_words

SEQUEL = "sequel"  # the dimension of a number with no label, as in Rocky II


class Quantity(NamedTuple):
    dimension: str
    spelling: str
    may_be: str = ""  # if it can be read in two ways, the dimension of the amounts that it might equal


class Interpretation(NamedTuple):
    spelling: str
    quantities: tuple[Quantity, ...] = ()
    is_sure: bool = False  # it could hardly be part of an address or a name, as 12 W and No. 5 could


def as_title(texts: Texts) -> Texts:
    """Words, with one spelling for each quantity and ordinal.

    >>> as_title(Texts.of(["Cola 6 x 0,33 L", "Optics, Second Ed.", "Rocky II", "KX-T1500G 5G"])).strings()
    ['cola 6pk 330ml', 'optics edition 2', 'rocky 2', 'kx t1500g 5g']
    """
    phrases, readings = read(texts)
    return as_words(phrases.rewritten(Texts.of(reading.spelling for reading in readings)))


def read(texts: Texts) -> tuple[Phrases, list[Interpretation]]:
    """The phrases of some texts as written, and a reading of each distinct one."""
    phrases = _finder().find(with_signs_as_words(as_punctuated(_with_plain_signs(texts))))
    return phrases, [_read_phrase(*phrase) for phrase in phrases.distinct]


# Normalising would make 1½ into 11/2.
_SIGNS = (
    (r"\s*([¼-¾⅓⅔⅛-⅞])", r" \1"),
    *zip("¼½¾⅓⅔⅛⅜⅝⅞", ("1/4", "1/2", "3/4", "1/3", "2/3", "1/8", "3/8", "5/8", "7/8"), strict=True),
    (r"\x{2044}", "/"),
    (r"[\x{201c}-\x{201e}\x{2033}]|\x{2019}{2}", '"'),
    (r"\x{2019}", "'"),
    (r"[\x{2010}-\x{2015}]", "-"),
    (r"(\d\pL*\.? ?)[\x{d7}\x{445}\x{425}]( ?\d)", r"\1x\2"),  # Russians type their own letter for the sign
    (r"\b[nN]°", "no "),
)


def _with_plain_signs(texts: Texts) -> Texts:
    def plain(some: Texts) -> Texts:
        for sign, spelling in _SIGNS:
            some = some.substitute(sign, spelling)
        return some

    if texts.items.max(initial=0) < 0x80:
        return texts
    return texts.change(texts.matching("|".join(sign for sign, _ in _SIGNS)), plain)


def _any_of(names: Iterable[str]) -> str:
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    return "(?:" + "|".join(re.escape(name).replace("_", r"\.?[ -]?") for name in longest_first) + ")"


_PACK_SIZES = ordinals.CARDINALS | {"twin": 2, "double": 2, "triple": 3}
_FRACTION = r"(?:\d{1,2}[ -])?(?:1/[2348]|2/3|3/[48]|[57]/8|1?[13579]/16)"
_GROUPED = r"[1-9]\d{0,2}(?:(?: 000)+|(?:,\d{3}){1,3}(?:\.\d{1,4})?|(?:\.\d{3}){1,3}(?:,\d{1,4})?)"
_NUMBER = rf"(?:{_FRACTION}|{_GROUPED}|\d{{1,6}}[.,]\d{{1,4}}|\.\d{{1,3}}|[1-9]\d{{0,6}})(?!\d)"
_TIMES = r" ?[x*] ?"
_UNIT = rf"{_any_of(units.UNIT_NAMES)}(?:(?={_TIMES}\d)|(?<!\w)|(?!\w))"
_BEFORE_UNIT = r"[ -]?"
_DOUBTFUL_UNIT = r"(?:[^\W\d]|in)"  # these are initials and words too
_LABEL, _EDITION = _any_of(ordinals.LABELS), _any_of(word for word, to in ordinals.LABELS.items() if to == "edition")
_NO_UNIT = rf"(?![.,]?\d|{_TIMES}\d|(?![ -]{_DOUBTFUL_UNIT}\b){_BEFORE_UNIT}{_UNIT})"
_NO_MEASURE = r"([2-5]|2\.4|5\.8)g|\d{4,}[ -]?in"  # networks, and years
_CONTENTS, _LENGTHS = (units.MASS, units.VOLUME), (units.LENGTH, units.INCHES)
_REMEMBERED = 1 << 16
_Read = Callable[[re.Match[str]], Interpretation | None]


def _ordinal(found: re.Match[str]) -> Interpretation | None:
    word, numeral, revision = found["label"], found["numeral"], found.groupdict().get("revision")
    label, number = ordinals.LABELS[word], ordinals.NUMERALS.get(numeral) or numeral.lstrip("0") or "0"
    is_common, follows = word in ordinals.COMMON_LABELS, found.start("numeral") > found.start("label")
    if follows and label == "no" and not numeral[0].isdigit() and numeral not in ordinals.PLAIN_ROMAN:
        return None  # no one
    if follows and is_common and label != "no" and len(numeral) > 2 and numeral.isdigit():
        return None  # MK320
    if follows and numeral == "i" and (is_common or word in ("book", "part")) and _is_pronoun(found):
        return None
    if (numeral, label) in (("premier", "edition"), ("x", "gen")):
        return None  # these are names
    spelling = f"{label} {number}"
    is_sure = label != "no" and not (is_common and follows)
    return Interpretation(
        f"{ordinals.REVISIONS.get(revision or '', '')} {spelling}", (Quantity(label, spelling),), is_sure
    )


def _is_pronoun(found: re.Match[str]) -> bool:
    """As in "the book I read"."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    return bool(re.search(r"\b(the|a|this|that|every|best) $", before) and re.match(r" \w", after))


def _sequel(found: re.Match[str]) -> Interpretation:
    number = str(ordinals.ROMAN.get(found[0], found[0]))
    return Interpretation(number, (Quantity(SEQUEL, number),))


@lru_cache(maxsize=_REMEMBERED)
def _quantity(number: str, unit_name: str) -> Quantity:
    unit = units.unit_named(unit_name)
    if unit.is_ambiguous(number):
        # A letter keeps the mark through normalising. Only amounts with the same mark and unit can be compared.
        mark = "c" if "," in number else "p"
        return Quantity(f"{mark} {unit.symbol}", number.replace(number[-4], mark) + unit.symbol, unit.dimension.name)
    return Quantity(unit.dimension.name, unit.dimension.spell(unit.amount(number)))


def _measured(terms: Iterable[tuple[str, str]], is_sure: bool = True) -> Interpretation:
    """From numbers, each with the name of its unit."""
    stated = tuple(_quantity(*term) for term in terms)
    return Interpretation(" ".join(each.spelling for each in stated), stated, is_sure)


def _pack(found: re.Match[str]) -> Interpretation:
    return _measured([(str(_PACK_SIZES.get(found["count"], found["count"])), "pack")])


def _measure(found: re.Match[str]) -> Interpretation | None:
    """One amount, or several with times signs between them: 6 x 330 ml is a count, and 20 x 30 cm is two lengths."""
    terms = _terms().findall(found[0])
    name = next(name for _, name in terms if name)
    dimension, is_doubtful = (
        units.unit_named(name).dimension,
        len(terms) == 1 and bool(re.fullmatch(_DOUBTFUL_UNIT, name)),
    )
    if is_doubtful and (_is_in_code(found) or re.fullmatch(_NO_MEASURE, found[0])):
        return None
    if not terms[0][1] and dimension not in _LENGTHS and (_is_in_code(found) or len(terms[0][0]) > 3):
        return None  # AB-120 X 64 GB is not 120 of them
    if dimension is units.DATA and "/" in terms[0][0]:  # 1/8 GB is two kinds of memory
        return _measured((each, name) for each in re.findall(r"\d+", terms[0][0]))
    implied = name if dimension in _LENGTHS else "pack"
    is_sure = not is_doubtful or found[0][-len(name) - 1].isdigit() or dimension in _CONTENTS
    return _measured(((number, own or implied) for number, own in terms), is_sure)


def _negative(found: re.Match[str]) -> Interpretation:
    """It has a dimension of its own, as the sign may be only a dash."""
    dimension, amount, _ = _quantity(found["number"], found["unit"])
    spelling = f"{MINUS} {amount}"
    return Interpretation(spelling, (Quantity(f"{MINUS} {dimension}", spelling, dimension),), is_sure=True)


def _is_in_code(found: re.Match[str]) -> bool:
    return bool(re.search(r"\b\w{1,4}-$", found.string[: found.start()]))


def _range(found: re.Match[str]) -> Interpretation | None:
    unit = units.unit_named(found["unit"])
    low, high = unit.amount(found["low"]), unit.amount(found["high"])
    if low >= high or re.fullmatch(_FRACTION, f"{found['low']}{found['mark']}{found['high']}"):
        return None
    if unit.dimension is units.COUNT or _is_in_code(found):
        return None
    return _measured([(found["low"], found["unit"]), (found["high"], found["unit"])], is_sure=False)


@cache
def _terms() -> re.Pattern[str]:
    return re.compile(rf"({_NUMBER})(?:{_BEFORE_UNIT}({_UNIT}))?")


@cache
def _grammar() -> list[tuple[re.Pattern[str], _Read]]:
    """Where several patterns fit, the first that gives a reading counts."""
    nth = rf"(?P<numeral>\d{{1,3}}|{_any_of(ordinals.ORDINALS)})"
    suffix = rf"(?:(?<!\d)|\.?-?{_any_of(ordinals.SUFFIXES)})"
    revision = rf"(?:(?P<revision>{_any_of(ordinals.REVISIONS)})\.? )?"
    numeral = rf"\d{{1,4}}(?:\.[1-9])?{_NO_UNIT}|(?:(?<!\w)|(?<=mk)){_any_of(ordinals.NUMERALS)}"
    term = rf"{_NUMBER}{_BEFORE_UNIT}{_UNIT}"
    short = r"[1-9]\d{0,2}(?:[.,]\d\d?)?"
    rules: list[tuple[str, _Read]] = [
        (r"(\d\d?)[ -]?in[ -]?(?:1|one)(?![\w/]|[.,]\d)", lambda found: Interpretation(f"{found[1]}in1")),
        (rf"{nth}{suffix}\.?[ -]?{revision}(?P<label>{_LABEL})(?<!\bno)(?<!#)(?!\w)", _ordinal),
        (rf"(?P<numeral>\d\d?)(?:\. ?| (?={_EDITION}\b))(?P<label>{_LABEL})(?!\w|\W+(\d{{1,3}}|[ivx]+)\b)", _ordinal),
        (rf"(?P<label>{_LABEL})[.:]?[ -]?(?:(?:no|nr|#|ke)\.?[ -]?)?(?P<numeral>{numeral})(?!\w)", _ordinal),
        (
            rf"{_any_of(units.PACKS_OF)}:? ?(?P<count>[1-9]\d{{0,3}}{_NO_UNIT}|{_any_of(ordinals.CARDINALS)})(?!\w)",
            _pack,
        ),
        (rf"{_any_of(units.PACKS_OF)}:? ?(?=\d+ ?(?:pcs?|pieces|buah)\b)", lambda found: Interpretation("")),
        (rf"(?P<count>{_any_of(_PACK_SIZES)})[ -]?pack(?!\w)", _pack),
        (rf"{MINUS} (?P<number>{_NUMBER}){_BEFORE_UNIT}(?P<unit>{_UNIT})(?!{_TIMES}\d)", _negative),
        (rf"(?P<low>{short})(?P<mark>[-/])(?P<high>{short}) ?(?P<unit>{_UNIT})", _range),
        (rf"(?:{_NUMBER}{_TIMES})*{term}(?:\.?{_TIMES}(?:{term}|{_NUMBER}(?:(?={_TIMES}\d)|(?!\w))))*", _measure),
        (rf"(?<=.)(?:{_any_of(ordinals.PLAIN_ROMAN)}(?!\w)|(?<=[^\W\d] )(?:v|[1-9]\d?)(?=$|[,:] ))", _sequel),
    ]
    return [(re.compile(pattern), meaning) for pattern, meaning in rules]


_START = re.compile(r"(?<!\w)(?<!\d[.,])(?:\w|\.\d)|#")
_COUNT_LAST = re.compile(r"(?<!\S)(?<!minus )([\d.]+(?:[cp]\d{3})?(?:[mk]?g|m?l|oz|lb|floz|gal|[gt]b))[ ,-]+(\d+pk)\b")


@lru_cache(maxsize=_REMEMBERED)
def _read_phrase(phrase: str, surroundings: int) -> Interpretation:
    # A made-up word stands for the rest of the text, so that patterns can look around.
    before = "z-" if surroundings & IN_CODE else "" if surroundings & OPENS else "z "
    text = before + phrase + ("" if surroundings & CLOSES else " z")
    parts, readings, done = [], [], len(before)
    for start in _START.finditer(text, len(before), len(before) + len(phrase)):
        for pattern, meaning in _grammar() if start.start() >= done else ():
            if (found := pattern.match(text, start.start())) and (reading := meaning(found)):
                parts += [text[done : found.start()], f" {reading.spelling} "]
                readings.append(reading)
                done = found.end()
                break
    spelling = _COUNT_LAST.sub(r"\2 \1", "".join(parts) + text[done : len(before) + len(phrase)])
    stated = tuple(quantity for reading in readings for quantity in reading.quantities)
    return Interpretation(spelling, stated, any(reading.is_sure for reading in readings))


@cache
def _finder() -> PhraseFinder:
    roles: defaultdict[str, int] = defaultdict(int)
    marks = ["mk" + numeral for numeral in ordinals.ROMAN]
    for role, names in (
        (JOINS, [*ordinals.SUFFIXES, *ordinals.REVISIONS, "ke", "the", "a", "this", "that", "every", "best"]),
        (NUMERAL, [*ordinals.NUMERALS, *_PACK_SIZES]),
        (NAMES, units.UNIT_NAMES),
        (NAMES | LEADS, [*ordinals.LABELS, *units.PACKS_OF]),
        (LEADS, ["x", MINUS]),
        (NAMES | NUMERAL, [*ordinals.PLAIN_ROMAN, *marks, "sixpack", "twinpack"]),
    ):
        for name in names:
            *others, last = name.split("_")
            roles.update({word: roles[word] | JOINS for word in others})
            roles[last] |= role
            roles[name.replace("_", "")] |= role
    return PhraseFinder(roles)
