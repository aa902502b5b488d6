import numpy as np
import pytest

from alias_engine.language.parser import parse_rules
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.arrays import ids
from tests.helpers import records_of, rule


@pytest.mark.parametrize(
    "measure",
    [
        'rarity("surname")',
        'rarity("surname", "city")',
        'rarity(across("first_name", "surname"))',
        'shared_by("surname", "city")',
        "evidence(ALL)",
        "near_rarity(ALL)",
        "word_cosine(ALL)",
        'ngram_containment(joined("first_name", "street"))',
        'rare_words("street", 2)',
        'nickname("first_name")',
    ],
)
def test_a_few_records_score_as_in_the_list_whose_frequencies_they_take(people, measure):
    rules = parse_rules(rule(f"{measure} >= 0"))
    whole, call = records_of(people[0].sort_values("surname"), rules), rules.tree.condition.measure
    first_rows = whole.rows.first_rows[:150]
    few = whole.reading(DistinctRows.of({name: texts.take(first_rows) for name, texts in whole.rows.columns.items()}))
    left, right = map(ids, np.triu_indices(150))
    expected = whole.score(call, left, right)
    assert len(np.unique(expected[~np.isnan(expected)])) > 1
    np.testing.assert_array_equal(few.score(call, left, right), expected)
