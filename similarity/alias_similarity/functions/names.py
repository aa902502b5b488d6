"""Names that are written differently on purpose: nicknames, initials and abbreviations."""

import functools

import numpy as np
from nicknames import NickNamer

from alias_similarity.fields import TRANSFORMS
from alias_similarity.functions.characters import JaroWinklerSimilarity
from alias_similarity.functions.token_sets import Containment
from alias_similarity.records.tokens import WORDS
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Ids, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import SPACE, Texts
from alias_similarity.similarity import Plain, Scorer, builtin

_MOST_WORDS = 32


@functools.cache
def formal_names() -> dict[str, str]:
    """For each English nickname, itself and the names that it is short for, as words."""
    return {name: " ".join([name, *sorted(formal)]) for name, formal in NickNamer().canonical_lookup.items()}


@functools.cache
def given_names() -> frozenset[str]:
    """English given names and their nicknames."""
    return frozenset(name for names in formal_names().values() for name in names.split())


def _are_given_names(sample: list[str]) -> bool:
    return sum(text.split()[0].lower() in given_names() for text in sample if text.split()) >= 0.2 * len(sample)


def _formal_forms(values: Values) -> Values:
    formal, first_words = formal_names(), values.map(TRANSFORMS["first_word"].apply)
    return first_words.map(lambda names: Texts.of(formal.get(name, name) for name in names.strings()))


@builtin(
    "nickname",
    "the first words are forms of one English given name",
    phrase="nicknames match in {}",
    plain=Plain(levels={1: "starts with the same name or a nickname", 0: "starts with another name"}),
    total=True,
    cost=40,
    yes_no=True,
    suits=_are_given_names,
)
class Nickname(Containment):
    def __init__(self, values: Values) -> None:
        super().__init__(values.prepared(_formal_forms), WORDS)

    def score(self, left: Ids, right: Ids) -> Scores:
        return np.sign(super().score(left, right))


@builtin(
    "abbreviation",
    "share of the shorter value's words that equal or abbreviate the other's; 1 for an acronym",
    phrase="abbreviation match of {}",
    plain=Plain(
        "shares or abbreviates {} of the shorter one's words",
        {1: "is the same or shortened", 0: "shares or abbreviates no word"},
    ),
    total=True,
    cost=150,
    ratio=True,
)
class Abbreviation(Scorer):
    def __init__(self, values: Values) -> None:
        self._values = values

    def score(self, left: Ids, right: Ids) -> Scores:
        texts, codes = self._values.texts, self._values.codes
        scores = np.empty(len(left))
        starts = np.empty((2, _MOST_WORDS + 1), np.int64)
        _abbreviations(texts.offsets, texts.items, codes[left], codes[right], starts, scores)
        return scores


@builtin(
    "name_likeness",
    "Jaro-Winkler with 0.6 to 1 stretched over 0 to 1, and at least 0.75 for a nickname, initial or abbreviation",
    phrase="name match of {}",
    plain=Plain(
        "is {} alike as a name",
        {1: "is {same}", 0: "is unrelated"},
        note="As a name, a typo is about 85% alike, and {short} at least 75%.",
    ),
    total=True,
    cost=120,
    ratio=True,
)
class NameLikeness(Scorer):
    _UNRELATED, _SHORT_FORM = 0.6, 0.75

    def __init__(self, values: Values) -> None:
        self._spelling, self._short_forms = JaroWinklerSimilarity(values), (Nickname(values), Abbreviation(values))

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.maximum((self._spelling.score(left, right) - self._UNRELATED) / (1 - self._UNRELATED), 0)
        unlike = np.flatnonzero(scores < self._SHORT_FORM)
        for short_form in self._short_forms:
            scores[unlike[short_form.score(left[unlike], right[unlike]) == 1]] = self._SHORT_FORM
        return scores


@kernel
def _abbreviations(offsets: Array, items: Array, left: Ids, right: Ids, starts: Array, scores: Scores) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0 or a == b:
            scores[pair] = np.nan if a < 0 or b < 0 else 1.0
            continue
        words = _find_words(items, offsets[a], offsets[a + 1], starts[0])
        other_words = _find_words(items, offsets[b], offsets[b + 1], starts[1])
        best = 0.0
        if words <= other_words:
            best = _share_abbreviated(items, starts[0], words, starts[1], other_words)
        if other_words <= words:
            best = max(best, _share_abbreviated(items, starts[1], other_words, starts[0], words))
        scores[pair] = best


@kernel
def _find_words(items: Array, start: int, stop: int, starts: Array) -> int:
    """Word i runs from `starts[i]` to just before the space at `starts[i + 1] - 1`."""
    words = 0
    starts[0] = start
    for position in range(start, stop + 1):
        if words < _MOST_WORDS and (position == stop or items[position] == SPACE):
            words += 1
            starts[words] = position + 1
    return words


@kernel
def _share_abbreviated(items: Array, few: Array, few_words: int, many: Array, many_words: int) -> float:
    if few_words == 1 and many_words > 1 and few[1] - few[0] - 1 == many_words:
        acronym = True
        for word in range(many_words):
            acronym &= items[few[0] + word] < 0x80 and items[few[0] + word] == items[many[word]]
        if acronym:
            return 1.0
    taken = matched = 0
    for word in range(few_words):
        for other in range(many_words):
            if not taken >> other & 1 and _shortens(
                items, few[word], few[word + 1] - 1, many[other], many[other + 1] - 1
            ):
                taken |= 1 << other
                matched += 1
                break
    return matched / few_words


@kernel
def _shortens(items: Array, start: int, stop: int, other_start: int, other_stop: int) -> bool:
    """Whether one word begins the other or, for a Latin word, is its first letter and some later ones."""
    if stop - start > other_stop - other_start:
        start, stop, other_start, other_stop = other_start, other_stop, start, stop
    if start == stop or items[start] != items[other_start]:
        return False
    if 48 <= items[start] <= 57 and stop - start != other_stop - other_start:
        return False  # 12 is not short for 120
    for position in range(other_start, other_stop):
        if items[position] == items[start]:
            start += 1
            if start == stop:
                return True
        elif items[start] >= 0x80:
            return False
    return False
