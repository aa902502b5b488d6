"""Tells siblings from duplicates by words that exclude each other, such as black and blue."""

import numpy as np

from alias_similarity.records.values import Values
from alias_similarity.records.word_lists import word_lists
from alias_similarity.runtime.arrays import Array, Ids, Scores, ids
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import ExclusiveWords, Plain, Scorer, builtin
from alias_similarity.text.forms import Form
from alias_similarity.text.normalise import as_words
from alias_similarity.text.words import Vocabulary

SPELLINGS = "/"


@builtin(
    "same_variant",
    "0 if each has a word that the other lacks from one group of `exclusive_words`; else 1 if they share such a word",
    phrase="same variant in {}",
    plain=Plain(
        levels={1: "is the same variant", 0: "is another variant"},
        blank="not stated",
        note="Variants are told by words such as {variants}.",
    ),
    cost=20,
    yes_no=True,
    missing_by_pair=True,
    form=Form.WORDS,
    by_tokens=True,
    takes_words=True,
    gives_way=True,
)
class SameVariant(Scorer):
    def __init__(self, values: Values, groups: ExclusiveWords) -> None:
        members = [(group, word) for group, words in enumerate(groups) for word in words]
        numbers: dict[str, list[str]] = {}  # a spelling may be in several groups
        for place, (_, word) in enumerate(members):
            for spelling in filter(None, as_words(Texts.of(word.split(SPELLINGS))).strings()):
                numbers.setdefault(spelling, []).append(str(place))
        vocabulary = Vocabulary({spelling: " ".join(own) for spelling, own in numbers.items()})
        found = values.map(vocabulary.find)
        lists = word_lists(found)
        self._codes, self._lists = found.codes, lists.lists
        self._groups = ids([members[int(place)][0] for place in lists.words.strings()])

    def score(self, left: Ids, right: Ids) -> Scores:
        scores, lists = np.full(len(left), np.nan), self._lists
        _compare(lists.offsets, lists.items, self._groups, self._codes.take(left), self._codes.take(right), scores)
        return scores


@kernel
def _compare(offsets: Array, words: Ids, groups: Ids, left: Ids, right: Ids, scores: Scores) -> None:
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        if a < 0 or b < 0:
            continue
        own, others = words[offsets[a] : offsets[a + 1]], words[offsets[b] : offsets[b + 1]]
        for word in own:
            for other in others:
                if word == other and scores[pair] != 0:
                    scores[pair] = 1
                elif groups[word] == groups[other] and word not in others and other not in own:
                    scores[pair] = 0
