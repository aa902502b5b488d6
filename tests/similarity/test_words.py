import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from alias_similarity.functions.alignment import TWO_TYPOS, TYPO
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.words import Vocabulary, rotate_words
from tests.similarity.test_similarities import all_pairs

word = st.text("abé", min_size=1, max_size=2)
phrase = st.lists(word, min_size=1, max_size=3).map(" ".join)
texts = st.lists(st.lists(word, max_size=6).map(" ".join), max_size=6)


@given(texts)
def test_the_lowest_rotation_agrees_with_python(strings):
    lists = [each.split() for each in strings]
    lowest = [min((words[at:] + words[:at] for at in range(len(words))), default=[]) for words in lists]
    assert rotate_words(Texts.of(strings)).strings() == list(map(" ".join, lowest))


@given(st.dictionaries(phrase, st.sampled_from(["", "x", "a much longer phrase"])), texts)
def test_the_longest_phrase_is_replaced(meanings, strings):
    def plainly(text):
        words, found = text.split(), []
        while words:
            size = max((n for n in range(1, len(words) + 1) if " ".join(words[:n]) in meanings), default=1)
            found.append(meanings.get(" ".join(words[:size]), words[0]))
            words = words[size:]
        return " ".join(filter(None, found)) or text

    assert Vocabulary(meanings).replace(Texts.of(strings)).strings() == list(map(plainly, strings))


@given(st.lists(st.text("bcя", min_size=7, max_size=9), min_size=2, max_size=7, unique=True))
def test_typos_are_counted_as_rapidfuzz_counts_them(words):
    for a, b, found in all_pairs("word_match", words):
        if (steps := OSA.distance(words[a], words[b])) <= 2:
            assert found == pytest.approx([1, TYPO, TWO_TYPOS][steps])
        else:
            assert found == 0


@given(st.lists(st.lists(st.text("ab1", min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join), max_size=7))
def test_word_match_is_symmetric_and_a_ratio(strings):
    scores = {(a, b): found for a, b, found in all_pairs("word_match", strings)}
    assert all(0 <= found <= 1 + 1e-9 and found == scores[b, a] for (a, b), found in scores.items())
