"""Looser predicates for edit and Jaro-Winkler thresholds, which an index can serve and which lose no pair."""

import itertools
import math

import numpy as np

from alias_similarity.records.tokens import tokenise
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine
from alias_similarity.similarity import SLACK, Signer

_MOST_DELETIONS, _MOST_VARIANTS, _MOST_KEPT = 3, 48, 20


def edit_signers(values: Values, bound: float) -> list[Signer]:
    if bound < 0.6:
        return []
    loss = 1 - min(bound, 1) + SLACK  # the share of the longer value that may be edited

    def lengths(records: Ids) -> Array:
        return values.prepared(_lengths).take(records)

    def rarest_grams(records: Ids) -> Ragged:
        """An edit spoils at most q + 1 of a value's q-grams, so close values share one of their rarest."""
        size = 2 if bound < 0.85 else 3 if bound < 0.9 else 4
        grams = values.prepared(tokenise, size, True)
        spoilt = np.floor(lengths(records) * (loss / (1 - loss))) * (size + 1)
        prefixes = grams.signatures(grams.rarest(values.codes[records], np.ones(len(grams.counts)), spoilt))
        exposed = (values.codes[records] >= 0) & (prefixes.sizes() <= spoilt)  # it may lose every q-gram
        return Ragged.side_by_side([prefixes, Ragged.of_some(np.zeros(len(records), np.uint64), exposed)])

    def after_deletions(records: Ids) -> Ragged:
        """Close values become equal when a few characters are deleted from each. Only the start is kept.

        Values too long for that meet under one extra signature, with any that could be close to one.
        """
        every, own = values.prepared(_lengths), lengths(records)
        typical = np.median(every[:: len(every) // 1000 + 1]) if len(every) else 0
        usual = min(int(typical * loss + 0.5), _MOST_DELETIONS)
        kept = max(size for size in range(1, _MOST_KEPT) if math.comb(size + usual, usual) <= _MOST_VARIANTS)
        too_long = math.ceil((min(usual + 2, _MOST_DELETIONS) + 1) / loss)
        codes = np.where(own < too_long, values.codes[records], -1)
        longest = int(own.max(initial=0, where=codes >= 0))
        deletions = [int(length * loss) for length in range(longest + 1)]
        choices = [_choices(length, count, kept) for length, count in enumerate(deletions)]
        masks = Ragged(offsets_of(np.array(list(map(len, choices)))), np.concatenate(choices))
        own_masks, texts = masks.take(np.where(codes >= 0, own, -1)), values.texts.take(codes)
        hashes = np.empty(len(own_masks.items), np.uint64)
        _hash_kept(texts.offsets, texts.items, own_masks.offsets, own_masks.items, np.empty(64, np.uint64), hashes)
        near_long = Ragged.of_some(np.zeros(len(records), np.uint64), own >= too_long * (1 - loss))
        variants = Ragged(own_masks.offsets, combine(hashes))
        return Ragged.side_by_side([variants, near_long]) if len(near_long.items) else variants

    return [after_deletions, rarest_grams] if bound >= 0.7 else [after_deletions]


def jaro_winkler_signers(values: Values, bound: float) -> list[Signer]:
    """Values start with the same two characters, or earn the bound mostly by Jaro, and so share most characters."""
    if bound < 0.8 or not (letters := values.prepared(tokenise, 1, True)).is_short:
        return []

    def start(length: int, records: Ids) -> Ragged:
        texts = values.texts.take(values.codes[records])
        masks, hashes = np.full(len(records), (1 << length) - 1, np.int32), np.empty(len(records), np.uint64)
        _hash_kept(texts.offsets, texts.items, np.arange(len(records) + 1), masks, np.empty(64, np.uint64), hashes)
        return Ragged.of_some(combine(hashes), values.codes[records] >= 0)

    def rarest_letters(bonus: float, records: Ids) -> Ragged:
        # Jaro is at most (matched / length + 2) / 3. Every value has the padding as a second letter to share.
        unmatched: Scores = values.prepared(_lengths)[records] * (3 - 3 * (bound - SLACK - bonus) / (1 - bonus))
        return letters.signatures(
            letters.rarest(values.codes[records], np.ones(len(letters.counts)), np.maximum(unmatched, 0) + 1), 2
        )

    def signatures(records: Ids) -> Ragged:
        after_one, first = rarest_letters(0.1, records), start(1, records)
        with_first = Ragged(after_one.offsets, combine(after_one.items, first.items[first.offsets[after_one.owners()]]))
        return Ragged.side_by_side([start(2, records), with_first, rarest_letters(0, records)])

    return [signatures]


def _lengths(values: Values) -> Array:
    return values.per_record(values.texts.lengths(), blank=0)


def _choices(length: int, deletions: int, kept: int) -> Ids:
    """Bit masks of the characters that can be the first `kept` of what is left after so many deletions, or fewer."""
    window = min(length, kept + deletions)
    return np.array(
        [
            (1 << window) - 1 - sum(1 << place for place in dropped)
            for size in range(min(kept, length - deletions), min(kept, length) + 1)
            for dropped in itertools.combinations(range(window), window - size)
        ],
        np.int32,
    )


@kernel
def _hash_kept(offsets: Array, items: Array, mask_offsets: Array, masks: Ids, letters: Hashes, hashes: Hashes) -> None:
    for row in range(len(offsets) - 1):
        length = 0
        for position in range(offsets[row], offsets[row + 1]):
            if (items[position] & 0xC0) == 0x80:
                letters[length - 1] = letters[length - 1] << np.uint64(8) | np.uint64(items[position])
            elif length == 31:
                break
            else:
                letters[length] = items[position]
                length += 1
        for target in range(mask_offsets[row], mask_offsets[row + 1]):
            value = np.uint64(1)
            for place in range(length):
                value = value * np.uint64(0x9E3779B97F4A7C15) + letters[place] if masks[target] >> place & 1 else value
            hashes[target] = value
