"""Learns which words make a sibling and not a duplicate, such as black and blue, from the list and the answers.

Two words exclude each other if one takes the other's place between rows that are otherwise alike, in several families
of rows; if no row has both; and if alike rows agree on them more often than chance would have it, which sellers'
slogans do not. A yes overrules all that, and a no between rows that differ in one word each is enough alone.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from rapidfuzz.distance import OSA

from alias_em.learning.features import has_phrases
from alias_em.learning.transitivity import Pair
from alias_similarity.fields import Column, Field, Joined
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.variants import SPELLINGS
from alias_similarity.kinds.address import ADDRESS
from alias_similarity.kinds.name_part import NAME_PART
from alias_similarity.kinds.person import PERSON
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids
from alias_similarity.similarity import Call, ExclusiveWords, call
from alias_similarity.text.forms import Form

Words = frozenset[str]
Edge = tuple[str, str]

_MOST_COLUMNS, _MOST_PAIRS, _MOST_GROUPS, _MOST_MEMBERS = 3, 6000, 8, 24
_MOST_TRIED = 300
_LEAST_CONTEXT = 2
_MOST_WORDS = 30  # in a column's usual value
_NEAR, _MOST_SWAPS = 0.4, 36
_FEWEST_FAMILIES, _LEAST_WEIGHT = 3, 1.0
_MOST_TOGETHER = 0.03  # of the rows that have the rarer word
_FEWEST_EXPECTED, _MOST_OF_EXPECTED = 8, 0.15  # rows that would have a word and one of a group by chance
_ANSWER_WEIGHT = 1e6


def variant_field(records: Records) -> Field | None:
    """The columns of several words that name a thing. Those of people and addresses have comparisons of their own."""
    names = [name for name, kind in records.schema.kinds.items() if kind not in (PERSON, NAME_PART, ADDRESS)]
    names = [name for name in names if has_phrases(records, name, _MOST_WORDS)]
    columns = tuple(map(Column, names[:_MOST_COLUMNS]))
    return Joined(columns) if len(columns) > 1 else next(iter(columns), None)


def variant_call(field: Field, words: ExclusiveWords) -> Call:
    return Call(BUILT_INS["same_variant"], (field,), words=words)


@dataclass(frozen=True)
class _Comparison:
    left: Words
    right: Words

    def swaps(self) -> list[Edge]:
        """Each word that only one side has with each that only the other has."""
        return [_edge(*each) for each in product(self.left - self.right, self.right - self.left)]


class WordMiner:
    """What the alike pairs among some show. It is counted once, and the answers are laid over it."""

    def __init__(self, records: Records, field: Field, left: Ids, right: Ids) -> None:
        self.field, self._values = field, records.values(field, Form.WORDS, distinct=False)
        likeness = np.nan_to_num(records.score(call("word_jaccard", field), left, right))
        near = np.flatnonzero(likeness >= _NEAR)
        near = near[:: len(near) // _MOST_PAIRS + 1]
        self._pairs = self._compared(left[near], right[near])
        self._rows: dict[str, set[int]] = defaultdict(set)
        held = self._words_of(np.unique(np.append(left, right))[:: len(left) // 40_000 + 1])
        for row, words in enumerate(held):
            for word in words:
                self._rows[word].add(row)
        self._known_holders: dict[Words, set[int]] = {}
        self._row_count = max(len(held), 1)
        self._swaps = self._count_swaps()
        self._weights = {
            edge: weight
            for edge, families in self._swaps.items()
            if len(families) >= _FEWEST_FAMILIES
            and (weight := sum(sorted(families.values()))) >= _LEAST_WEIGHT
            and self._may_exclude(edge)
        }

    def groups(self, given: ExclusiveWords, answers: Mapping[Pair, bool]) -> ExclusiveWords:
        """The `given` groups, and those that are learned among the words that they leave free."""
        sides = np.array(list(answers), np.int32).reshape(-1, 2).T
        answered = list(zip(self._compared(*sides), answers.values(), strict=True))
        refuted = {edge for pair, duplicate in answered if duplicate for edge in pair.swaps()}
        plain = [pair for pair, duplicate in answered if not duplicate and len(pair.swaps()) == 1]
        told = {edge for pair in plain for edge in self._swaps_of_details(pair)}
        told = {edge for edge in told if self._may_exclude(edge) and min(len(self._rows[word]) for word in edge) > 3}
        taken = {spelling for words in given for word in words for spelling in word.lower().split(SPELLINGS)}
        weights = self._weights | dict.fromkeys(told, _ANSWER_WEIGHT)
        edges = sorted((edge for edge in weights if taken.isdisjoint(edge)), key=lambda edge: (-weights[edge], edge))
        found = [self._as_members(words) for words in self._join(edges, refuted)]
        found = [each for each in found if len(each) > 1 and (self._persists(each) or _holds_any(each, told))]
        found.sort(key=lambda members: (-sum(len(self._rows[word]) for each in members for word in each), members))
        return (*given, *(tuple(sorted(map(SPELLINGS.join, members))) for members in found[:_MOST_GROUPS]))

    def _count_swaps(self) -> dict[Edge, dict[str, float]]:
        """For each edge, the families in which it occurs, each with how plainly: 1 if a pair differs in nothing else.

        A family is known by the rarest word that its pair shares.
        """
        families: dict[Edge, dict[str, float]] = defaultdict(dict)
        for pair in self._pairs:
            shared = pair.left & pair.right
            if shared and (len(pair.left) - len(shared)) * (len(pair.right) - len(shared)) <= _MOST_SWAPS:
                family, swaps = (
                    min(shared, key=lambda word: (len(self._rows[word]), word)),
                    self._swaps_of_details(pair),
                )
                share = 1 / max(len(pair.swaps()), 1)
                for edge in swaps:
                    families[edge][family] = max(families[edge].get(family, 0), share)
        return families

    def _swaps_of_details(self, pair: _Comparison) -> list[Edge]:
        """Those whose words tell much less than what the pair shares. The others are what names a thing."""
        most = sum(sorted(map(self._bits, pair.left & pair.right))) / _LEAST_CONTEXT
        return [edge for edge in pair.swaps() if max(map(self._bits, edge)) <= most]

    def _bits(self, word: str) -> float:
        return math.log2(self._row_count / max(len(self._rows[word]), 1))

    def _may_exclude(self, edge: Edge) -> bool:
        return all(map(_is_no_number, edge)) and self._stay_apart(*edge)

    def _stay_apart(self, word: str, other: str) -> bool:
        own, others = self._rows[word], self._rows[other]
        return len(own & others) <= _MOST_TOGETHER * min(len(own), len(others))

    def _join(self, edges: list[Edge], refuted: set[Edge]) -> list[Words]:
        """Strongest edge first, two groups become one if all their words exclude each other or are spellings."""
        group_of: dict[str, Words] = {}
        for edge in edges:
            first, second = (group_of.get(word, frozenset([word])) for word in edge)
            if first == second or len(first | second) > _MOST_MEMBERS:
                continue
            across = [_edge(*each) for each in product(first, second)]
            if all(_are_spellings(*each) or (each not in refuted and self._stay_apart(*each)) for each in across):
                group_of |= dict.fromkeys(first | second, first | second)
        groups: list[Words] = []
        for words in sorted(set(group_of.values()), key=lambda words: (-len(self._holders(words)), min(words))):
            taken = frozenset().union(*groups)
            if len(groups) < 2 * _MOST_GROUPS and len(words - taken) > 1:
                groups.append(self._completed(words - taken, taken, refuted))
        return groups

    def _completed(self, words: Words, taken: Words, refuted: set[Edge]) -> Words:
        """A group with its rarer words, which swap too seldom to be found alone.

        They are the other spellings of its words, and the words that rows have only in the place of its own.
        """
        swapped = Counter(
            word for edge, own in self._swaps.items() if not words.isdisjoint(edge) for word in edge for _ in own
        )
        free = [word for word, count in swapped.items() if count > 1 and word not in words and word not in taken]
        for word in sorted(filter(_is_no_number, free), key=lambda word: (-len(self._rows[word]), word))[:_MOST_TRIED]:
            others = [each for each in words if not _are_spellings(word, each)]
            holders = self._holders(others)
            expected = len(self._rows[word]) * len(holders) / self._row_count
            is_spelling = any(len(self._swaps.get(_edge(word, each), ())) > 1 for each in words.difference(others))
            stays_apart = len(self._rows[word] & holders) <= _MOST_OF_EXPECTED * expected
            allowed = len(words) < _MOST_MEMBERS and refuted.isdisjoint(_edge(word, each) for each in others)
            if stays_apart and allowed and (is_spelling or expected >= _FEWEST_EXPECTED):
                words |= {word}
        return words

    def _holders(self, words: Iterable[str]) -> set[int]:
        """The rows that have any of these words."""
        key = frozenset(words)
        if key not in self._known_holders:
            self._known_holders[key] = set().union(*(self._rows[word] for word in key))
        return self._known_holders[key]

    def _as_members(self, words: Words) -> list[list[str]]:
        """Each word with its other spellings, the longest first."""
        members: list[list[str]] = []
        for word in sorted(words, key=lambda word: (-len(self._rows[word]), word)):
            own = next((each for each in members if _are_spellings(each[0], word)), None)
            own.append(word) if own else members.append([word])
        return sorted(sorted(each, key=lambda word: (-len(word), word)) for each in members)

    def _persists(self, members: list[list[str]]) -> bool:
        """Whether alike rows that both have one of the words agree on it clearly more often than by chance."""
        place_of = {word: place for place, each in enumerate(members) for word in each}
        shares = [sum(len(self._rows[word]) for word in each) / self._row_count for each in members]
        agreeing, expected = 0, 0.0
        for pair in self._pairs:
            own, others = ({place_of[word] for word in side.intersection(place_of)} for side in (pair.left, pair.right))
            if own and others:
                agreeing += bool(own & others)
                expected += sum(shares[place] for place in own | others) / len(own | others) / sum(shares)
        return agreeing >= 1.3 * expected

    def _compared(self, left: Ids, right: Ids) -> list[_Comparison]:
        return list(map(_Comparison, self._words_of(left), self._words_of(right), strict=False))

    def _words_of(self, records: Ids) -> list[Words]:
        return [frozenset(text.split()) for text in self._values.texts.take(self._values.codes[records]).strings()]


def _edge(word: str, other: str) -> Edge:
    return (word, other) if word < other else (other, word)


def _is_no_number(word: str) -> bool:
    """Bare numbers are left to the functions on numbers and quantities."""
    return not word.replace(".", "").isdigit()


def _holds_any(members: list[list[str]], edges: Iterable[Edge]) -> bool:
    words = {word for each in members for word in each}
    return any(words.issuperset(edge) for edge in edges)


def _are_spellings(word: str, other: str) -> bool:
    """Whether one could be the other abbreviated or mistyped.

    >>> [_are_spellings(*pair) for pair in [("black", "blk"), ("grey", "gray"), ("east", "west"), ("8gb", "16gb")]]
    [True, True, False, False]
    """
    short, long = sorted((word, other), key=len)
    if not (short.isalpha() and long.isalpha()) or short[0] != long[0]:
        return False
    letters = iter(long)
    return (len(short) >= 4 and OSA.distance(short, long) <= 1) or (len(short) > 1 and all(c in letters for c in short))
