"""A street address, on one line or as the street's line alone."""

import numpy as np

from alias_similarity.fields import part
from alias_similarity.functions.alignment import Aligner, Alignment
from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.kinds.short_text import PHRASE_FUNCTIONS, SHORT_TEXT
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Mask, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts
from alias_similarity.similarity import Plain, Scorer, builtin, call
from alias_similarity.text.normalise import as_words
from alias_similarity.text.words import Vocabulary

_STREET_TYPES = {
    "st": "street, saint, sainte",
    "ave": "avenue, av, avenida, avda, aven",
    "rd": "road",
    "dr": "drive, drv",
    "ln": "lane",
    "blvd": "boulevard, boul, bd, bvd, bulevar",
    "ct": "court, crt",
    "pl": "place",
    "plz": "plaza",
    "sq": "square",
    "ter": "terrace, terr, tce",
    "cir": "circle",
    "cres": "crescent",
    "cct": "circuit",
    "cl": "close",
    "gdns": "gardens",
    "gr": "grove, grv",
    "hwy": "highway",
    "pkwy": "parkway, pky",
    "expy": "expressway",
    "trl": "trail",
    "way": "wy",
    "aly": "alley",
    "rte": "route",
    "rue": "",
    "chem": "chemin",
    **dict.fromkeys(["via", "quai", "impasse", "allee", "corso", "paseo", "camino", "carrer", "travessa"], ""),
    "vle": "viale",
    "pza": "piazza, p za",
    "c": "calle",
    "rua": "",
    "ul": "ulica, ulitsa, улица, ул",
    "jl": "jalan, jln",
    "po box": "p o box, post office box, pobox, postbus, postfach",
}
_OTHER_WORDS = {
    "n": "north",
    "s": "south",
    "e": "east",
    "w": "west",
    "ne": "northeast, north east, n e",
    "nw": "northwest, north west, n w",
    "se": "southeast, south east, s e",
    "sw": "southwest, south west, s w",
    "1st": "first",
    "2nd": "second",
    "3rd": "third",
    "4th": "fourth",
    "5th": "fifth",
    "6th": "sixth",
    "7th": "seventh",
    "8th": "eighth",
    "9th": "ninth",
    "10th": "tenth",
    "11th": "eleventh",
    "12th": "twelfth",
    "mt": "mount",
    "ft": "fort",
    "fl": "floor, flr",
    "bldg": "building",
}
# #4, Apt 4 and Unit 4 are one flat. The last few are also names of streets, and go only before a number.
_FLAT_WORDS, _DOUBTFUL = "apartment|apt|appt|appartement|apto|unit|suite|whg|wohnung|кв|квартира", "flat|ste|room|rm"
_FLAT, _MARK = f"{_FLAT_WORDS}|{_DOUBTFUL}", "\x01"
_MEANINGS = dict.fromkeys([*_FLAT_WORDS.split("|"), "no", "nr", "number"], "")
_MEANINGS |= {word: _MARK + word for word in _DOUBTFUL.split("|")}


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {word: short for short, words in table.items() for word in [short, *words.split(", ")] if word}


_WORDS = Vocabulary(_by_spelling(_STREET_TYPES | _OTHER_WORDS) | _MEANINGS)
_TYPES = Vocabulary({word: "type" for word in _by_spelling(_STREET_TYPES) if len(word) > 1})
_UNIT = r"\d (?:cl|ct|gr|dr|pl|sq|st)\b"  # after a number, these are centilitres, counts and the like
_IN_ONE_WORD = r"(?:str|straat|weg|laan|plein|gracht|platz|gasse|allee|gatan|vagen|gade|vej|gata|veien|katu|tie) \d"
PART_OF_AN_ADDRESS = (
    r"(house|street|building) (number|no|nr)|hausnummer|huisnummer|flat|apartment|apt|city|town|suburb|stadt|ort"
    r"|plaats|ville|ciudad|state|province|zip|zipcode|postcode|postal|plz"
)
_COLUMN_NAMES = r"address|addr|street|strasse|straat|adresse|adres|direccion|endereco|indirizzo|адрес"


def as_address(texts: Texts) -> Texts:
    """Street types and directions are short, and a flat is its bare number, after the street.

    >>> as_address(Texts.of(["Flat 4 B, 12 North Oak Street", "12 N. Oak St #4b", "Haupt-Straße 7 a"])).strings()
    ['12 n oak st 4b', '12 n oak st 4b', 'hauptstr 7a']
    """
    texts = texts.change(texts.holding(b"#"), lambda some: some.substitute(r"^#( ?\w+\b.*\d)", r"Apt \1"))
    words, unusual = as_words(texts), np.empty(len(texts), np.bool_)
    _find_unusual(words.offsets, words.items, unusual)
    words = _WORDS.replace(words.change(unusual, _rearranged))
    marked = words.holding(_MARK.encode())
    return words.change(marked, lambda some: some.substitute(rf"{_MARK}\w+ (\w?\d|\w\b)|{_MARK}", r"\1"))


def _rearranged(words: Texts) -> Texts:
    words = words.substitute(r"(\pL) ?str(?:asse|aat)?\b", r"\1str").substitute(r"^strasse\b", "str")
    words = words.substitute(r"\b(\d+) ([a-df-mo-rt-vx-z]\b|[ensw]$)", r"\1\2")
    flat = rf"^(?:{_FLAT}) (?:no |nr )?(\S*\d\S*|\w)"
    words = words.substitute(rf"{flat}((?: \d+)*?) (\d\w* \pL.*|\pL.*\d.*)$", r"\3 \1\2")
    return words.substitute(rf"{flat} ", r"apt\1 ")  # with no house number, its own must not pass for one


@kernel
def _find_unusual(offsets: Array, items: Array, unusual: Mask) -> None:
    """Those that do not begin with a digit, or have a lone letter after one: all that `_rearranged` is for."""
    for row in range(len(unusual)):
        start, stop = offsets[row], offsets[row + 1]
        found = start < stop and not 48 <= items[start] <= 57
        for position in range(start + 2, stop):
            if items[np.uint64(position - 1)] == SPACE and (position + 1 == stop or items[position + 1] == SPACE):
                found |= 48 <= items[position - 2] <= 57 and items[position] >= 97
        unusual[row] = found


def _house_number(addresses: Texts) -> Texts:
    offsets, items = np.zeros_like(addresses.offsets), np.empty_like(addresses.items)
    _copy_first_numbers(addresses.offsets, addresses.items, offsets, items)
    return Texts(offsets, items[: offsets[-1]])


@kernel
def _copy_first_numbers(offsets: Array, items: Array, new_offsets: Array, new_items: Array) -> None:
    """Of each text, the first word that is digits and at most one letter, as 12a is and 5th is not."""
    for row in range(len(offsets) - 1):
        start, digits, length = new_offsets[row], 0, 0
        for position in range(offsets[row], offsets[row + 1] + 1):
            if position < offsets[row + 1] and items[position] != SPACE:
                new_items[start + length] = items[position]
                digits, length = digits + (digits == length and 48 <= items[position] <= 57), length + 1
            elif digits and length <= digits + 1:
                break
            else:
                digits = length = 0
        new_offsets[row + 1] = start + length


def _flat_number(texts: Texts) -> Texts:
    words = as_words(
        texts.change(texts.holding(b"#"), lambda some: some.substitute(r"(.)#|^#(.*\d.* \d)", r"\1 apt \2"))
    )
    found = words.substitute(rf"^(?:.* )?(?:{_FLAT}) (?:no |nr )?(\d+ [a-z]\b|\S*\d\S*|[a-z]\b).*$|^.*$", r"\1")
    return found.keep(found.items != SPACE)


house_number = part("house_number", "house number in {}", _house_number, after=as_address)
flat_number = part("flat_number", "flat number in {}", _flat_number)


def _holds_addresses(sample: ColumnSample) -> bool:
    if not 1.5 <= sample.mean_words <= 14 or sample.share(r".*[^\W\d]{3}.*") < 0.7 or sample.share(".*@.*") > 0.5:
        return False
    words = as_words(Texts.of(sample.texts))
    typed = (_TYPES.find(words.substitute(_UNIT, "0")).sizes() > 0) | _rearranged(words).matching(_IN_ONE_WORD)
    if sample.is_named(_COLUMN_NAMES):
        return sample.with_digits >= 0.5 or bool(typed.mean() >= 0.3)
    return bool(np.mean(typed & words.holding(b"0123456789")) >= 0.5)


@builtin(
    "address_match",
    "as `word_match`, but a fifth of that if the first numbers differ, or each side has a number of its own",
    phrase="match of the address in {}",
    plain=Plain(
        "is {} alike as an address",
        {1: "is the same address"},
        note="As an address, typos and abbreviations nearly match, and another house number is at most 20% alike.",
    ),
    total=True,
    cost=150,
    ratio=True,
    arity="several",
    by_tokens=True,
    gives_way=True,
)
class AddressMatch(Scorer):
    _CONFLICT = 0.2

    def __init__(self, *fields: Values) -> None:
        self._aligner = Aligner(fields)
        self._houses = self._aligner.first_numbers()

    def score(self, left: Ids, right: Ids) -> Scores:
        return self._aligner.score(left, right, lambda found, places: self._judge(found, left[places], right[places]))

    def _judge(self, found: Alignment, left: Ids, right: Ids) -> Scores:
        a, b = self._houses.take(left), self._houses.take(right)
        conflict = ((a != b) & (a >= 0) & (b >= 0)) | (found.unpaired_numbers.min(axis=0) > 0)
        return np.asarray(found.share * np.where(conflict & (found.run_together == 0), self._CONFLICT, 1))


ADDRESS = Kind(
    "address",
    "a street address",
    recognises=_holds_addresses,
    form=as_address,
    functions=(*PHRASE_FUNCTIONS, "abbreviation", "address_match"),
    levels=Levels("the same address", different="another address"),
    comparisons=lambda column: [call("same", house_number(column)), call("same", flat_number(column))],
    shortenings=SHORT_TEXT.shortenings,
    topic=Topic.PLACE,
    is_text=True,
)
