"""Similarities of two sets of words, n-grams or numbers."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from alias_similarity.functions.equality import ODDS_NOTE
from alias_similarity.records.tokens import LONG_NUMBERS, NUMBERS, WORDS, Tokens, tokenise
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Ids, Mask, Ragged, Scores
from alias_similarity.similarity import SLACK, Plain, Scorer, Signer, builtin
from alias_similarity.text.forms import Form


class _SetScorer(Scorer):
    """A ratio of the weight that two sets share to the weights that they hold."""

    portable = 0
    power = 1  # a token weighs its rarity to this power

    def __init__(self, values: Values, unit: int) -> None:
        self._codes = values.codes
        self._tokens = values.prepared(tokenise, unit)
        self._weights = self._tokens.bits**self.power if self.power else np.ones(len(self._tokens.held))
        self._totals = values.per_record(self._tokens.totals(self._weights))

    def score(self, left: Ids, right: Ids) -> Scores:
        shared = self._tokens.overlap(self._weights, self._codes[left], self._codes[right])
        return shared / self.whole(shared, self._totals[left], self._totals[right])

    def signers(self, bound: float) -> list[Signer]:
        tokens, weights = self._tokens, self._weights

        def allowance(records: Ids) -> Scores:
            return self._totals[records] * (1 - self.least_share(bound) + SLACK)

        def rarest_token(records: Ids) -> Ragged:
            return tokens.signatures(tokens.rarest(self._codes[records], weights, allowance(records)))

        def rarest_two(records: Ids) -> Ragged:
            """The second token in common is at most one token past the prefix. A heavy one may be the only one."""
            codes, spare = self._codes[records], allowance(records)
            first = tokens.rarest(codes, weights, np.zeros(len(records)))
            heaviest = np.bincount(first.owners(), weights[first.items], len(records))
            prefixes = tokens.rarest(codes, weights, spare + heaviest)
            enough_alone = weights[prefixes.items] >= (self._totals[records] - spare)[prefixes.owners()]
            return Ragged.side_by_side([tokens.signatures(prefixes, 2), tokens.signatures(prefixes.keep(enough_alone))])

        if bound <= 0:
            return []
        return [rarest_token, rarest_two] if tokens.is_short and self.least_share(bound) else [rarest_token]

    def whole(self, shared: Scores, left: Scores, right: Scores) -> Scores:
        raise NotImplementedError

    def least_share(self, bound: float) -> float:
        """The part of either set's weight that is shared when the score reaches the bound."""
        return 0.0


class Jaccard(_SetScorer):
    power = 0

    def whole(self, shared: Scores, left: Scores, right: Scores) -> Scores:
        return left + right - shared

    def least_share(self, bound: float) -> float:
        return bound


class Cosine(_SetScorer):
    power = 2

    def whole(self, shared: Scores, left: Scores, right: Scores) -> Scores:
        return np.sqrt(left * right)

    def least_share(self, bound: float) -> float:
        return bound * bound


class Containment(_SetScorer):
    def whole(self, shared: Scores, left: Scores, right: Scores) -> Scores:
        return np.minimum(left, right)


def _plain(scale: str, whole: str, tokens: str, weighted: bool) -> Plain:
    """A ratio's words for some `tokens`. `whole` is what a score of 1 says."""
    levels = {1.0: whole.replace("TOKENS", tokens), 0.0: f"shares no {tokens}"}
    return Plain(scale.replace("TOKENS", tokens), levels, note=f"Uncommon {tokens} count for more." * weighted)


for _ratio, _wording, _phrase, _scale, _whole in [
    (
        Jaccard,
        "{0}s in both / {0}s in either",
        "{0}s shared in {{}}",
        "shares {} of all TOKENS, counted equally",
        "has the same TOKENS",
    ),
    (
        Cosine,
        "cosine of the {0}s, weighted by rarity",
        "{0} match of {{}}",
        "is {} alike in TOKENS",
        "has the same TOKENS",
    ),
    (
        Containment,
        "share of the lighter value's {0}s that the other has, weighted by rarity",
        "{0}s contained in {{}}",
        "shares {} of the shorter one's TOKENS",
        "shares all the shorter one's TOKENS",
    ),
]:
    _name, _traits = _ratio.__name__.lower(), {"ratio": True, "total": True, "whole_record": True, "by_tokens": True}
    builtin(
        f"word_{_name}",
        _wording.format("word"),
        phrase=_phrase.format("word"),
        plain=_plain(_scale, _whole, "words", _ratio.power > 0),
        cost=80,
        **_traits,
    )(partial(_ratio, unit=WORDS))
    builtin(
        f"ngram_{_name}",
        _wording.format("n-gram"),
        phrase=_phrase.format("letter run"),
        plain=_plain(_scale, _whole, "{n}-letter runs", _ratio.power > 0),
        cost=250,
        option=3,
        **_traits,
    )(_ratio)


_ON_NUMBERS = {"cost": 60, "ratio": True, "whole_record": True, "by_tokens": True}


@builtin(
    "shared_numbers",
    "numbers in both / numbers in either",
    phrase="numbers shared in {}",
    plain=Plain(
        "shares {} of all its numbers", {1: "has the same numbers", 0: "shares no numbers"}, blank="without numbers"
    ),
    **_ON_NUMBERS,
)
def shared_numbers(values: Values) -> Scorer:
    return Jaccard(values, NUMBERS)


@builtin(
    "number_containment",
    "share of the numbers of the side with fewer that the other has",
    phrase="numbers contained in {}",
    plain=Plain(
        "shares {} of one side's numbers",
        {1: "shares all one side's numbers", 0: "shares no numbers"},
        blank="without numbers",
    ),
    **_ON_NUMBERS,
)
class NumberContainment(Containment):
    power = 0

    def __init__(self, values: Values) -> None:
        super().__init__(values, NUMBERS)


@builtin(
    "same_numbers",
    "one side has all of the other's numbers of three digits or more, such as model numbers and years",
    phrase="same long numbers in {}",
    plain=Plain(
        levels={1: "agrees in long numbers", 0: "conflicts in long numbers"},
        blank="not stated",
        note="Long numbers, of three digits or more, agree if one side has all the other's.",
    ),
    cost=40,
    yes_no=True,
    form=Form.WORDS,
    by_tokens=True,
    gives_way=True,
)
class SameNumbers(Containment):
    power = 0

    def __init__(self, values: Values) -> None:
        super().__init__(values, LONG_NUMBERS)

    def score(self, left: Ids, right: Ids) -> Scores:
        return np.floor(super().score(left, right))


class SharedWords(Scorer):
    """Unlike a ratio, it tells two rows that share a rare word from two that share only common ones."""

    portable = 0

    def __init__(self, values: Values, rarest: bool) -> None:
        self._codes, self._tokens, self._rarest = values.codes, values.prepared(tokenise, WORDS), rarest

    def score(self, left: Ids, right: Ids) -> Scores:
        return self._tokens.overlap(self._tokens.bits, self._codes[left], self._codes[right], self._rarest)

    def signers(self, bound: float) -> list[Signer]:
        def rare_enough(records: Ids) -> Ragged:
            tokens, codes = self._tokens, self._codes[records]
            if self._rarest:
                sets = tokens.sets.take(codes)
                return tokens.signatures(sets.keep(tokens.bits[sets.items] >= bound - SLACK))
            spare = np.append(tokens.totals(tokens.bits), 0)[codes] - bound + SLACK
            return tokens.signatures(tokens.rarest(codes, tokens.bits, spare))

        return [rare_enough] if bound > 0 else []


_ON_WORDS = {"cost": 70, "total": True, "by_tokens": True, "gives_way": True, "whole_record": True}
builtin(
    "word_rarity",
    "bits of rarity of the words in both",
    phrase="rarity of the words shared in {}",
    plain=Plain(
        "shares words against odds of {}",
        {0: "shares no words"},
        unit="odds",
        above_zero="shares a word",
        note=ODDS_NOTE,
    ),
    **_ON_WORDS,
)(partial(SharedWords, rarest=False))
builtin(
    "rarest_word",
    "bits of rarity of the rarest word in both",
    phrase="rarity of the rarest word shared in {}",
    plain=Plain(
        "shares a word that {} rows have",
        {0: "shares no words"},
        unit="1 in",
        from_zero="shares only words that {} rows have",
        above_zero="shares a word",
    ),
    **_ON_WORDS,
)(partial(SharedWords, rarest=True))


class RareTokens(Scorer):
    """A key for free text. It passes over tokens that no other row has, as they can match nothing."""

    _MOST_SIGNATURES = 128

    def __init__(self, values: Values, count: int, unit: int) -> None:
        self._values, self._count, self._unit = values, count, unit
        self._tokens = values.prepared(tokenise, unit)
        self._ones = np.ones(len(self._tokens.held))

    @property
    def _rarest(self) -> Tokens:
        return self._values.prepared(_rarest_shareable, self._count, self._unit)

    def score(self, left: Ids, right: Ids) -> Scores:
        return self._rarest.overlap(self._ones, self._values.codes[left], self._values.codes[right])

    def signers(self, bound: float) -> list[Signer]:
        def choices(records: Ids) -> Ragged:
            return self._choices(self._rarest.sets.take(self._values.codes[records]), bound)

        return [choices] if bound > 0 else []

    def portable_signer(self, bound: float) -> Signer | None:
        def with_lone_tokens(records: Ids) -> Ragged:
            """A newcomer can be the second row to have a token, so those that are passed over are signed too."""
            tokens, shareable = self._tokens, self._tokens.counts > 1
            rarest = _up_to(self._count, shareable, tokens, self._values.codes[records])
            known, lone = rarest.keep(shareable[rarest.items]), rarest.keep(~shareable[rarest.items])
            return Ragged.side_by_side([self._choices(known, bound), tokens.signatures(lone)])

        return with_lone_tokens if bound > 0 else None

    def _choices(self, sets: Ragged, bound: float) -> Ragged:
        """Every choice of as many tokens as must be shared."""
        needed = math.ceil(min(bound, self._count))
        return self._tokens.signatures(sets, needed if math.comb(self._count, needed) <= self._MOST_SIGNATURES else 1)


def _up_to(count: int, counted: Mask, tokens: Tokens, values: Ids) -> Ragged:
    """Each value's rarest tokens, as far as takes in so many of those that count."""
    return tokens.rarest(values, counted.astype(np.float64), np.full(len(values), count - 1.0))


def _rarest_shareable(values: Values, count: int, unit: int) -> Tokens:
    tokens = values.prepared(tokenise, unit)
    shareable = np.maximum(tokens.counts, tokens.held) > 1
    rarest = _up_to(count, shareable, tokens, np.arange(len(tokens.sets), dtype=np.int32))
    return replace(tokens, sets=rarest.keep(shareable[rarest.items]))


builtin(
    "rare_words",
    "how many of each side's n rarest words are the same",
    phrase="rare words shared in {}",
    plain=Plain("shares {} of its {n} rarest words", unit=""),
    cost=60,
    option=3,
    by_tokens=True,
)(partial(RareTokens, unit=WORDS))
builtin(
    "rare_ngrams",
    "how many of each side's n rarest 5-grams are the same",
    phrase="rare letter runs shared in {}",
    plain=Plain("shares {} of its {n} rarest 5-letter runs", unit=""),
    cost=250,
    option=8,
    by_tokens=True,
)(partial(RareTokens, unit=5))
