import pytest

import alias_em
from tests.helpers import clusters, rule, score, table

PERSON = 'columns = {"a": "person"}'


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Роман Жуков", "Roman Zhukov", 1),
        ("Щукин, Пётр", "Pyotr Schukin", 1),
        ("Юлия Алексеева", "Iuliia Alexeyeva", 1),
        ("Νίκος Παπαδόπουλος", "Nikos Papadopoulos", 1),
        ("王小明", "Xiaoming Wang", 1),
        ("Müller", "Mueller", 1),
        ("Müller", "Muller", 1),
        ("Søren", "Soeren", 1),
        ("王伟", "王维", 0),
        ("Ильин", "Илин", 0),
        ("Анна", "Ana", 0),
        ("Baer", "Bar", 0),
    ],
)
def test_names_match_across_alphabets_and_within_one_only_as_written(a, b, same):
    assert score('same("a")', PERSON, a=[a, b, "Smith", "Жуков"]) == same


def test_scores_within_one_alphabet_are_those_of_that_alphabet():
    assert score('edit("a")', PERSON, a=["Жуков", "Щуков", "Smith"]) == 0.8
    assert score('edit("a")', PERSON, a=["Жуков", "Zhukov"]) == 1


@pytest.mark.parametrize("condition", ['same("a")', 'edit("a") >= 0.9', "word_cosine(ALL) >= 0.9"])
def test_indexes_and_lookups_find_pairs_across_alphabets(condition):
    filler = [f"{a}{b}{c}ov {c}{a}n" for a in "bdgklmnprt" for b in "aeiou" for c in "bdgklmnprt"]
    data = table(a=["Роман Жуков", *filler, "Roman Zhukov"])
    found = clusters(data, rule(condition))
    assert found[0] == found[-1] and found.count(found[0]) == 2
    index = alias_em.Index(data, rules=rule(condition), quiet=True)
    assert len(index.find({"a": "РОМАН ЖУКОВ"})) == 2


def test_rules_that_name_a_kind_of_the_first_format_keep_to_one_alphabet():
    data, kinds = table(a=["Москва", "Moskva"]), 'columns = {"a": "name"}'
    assert clusters(data, rule('same("a")', kinds)) == [1, 2]
    assert clusters(data, rule('same("a")', kinds, 'mixed_alphabets = ["a"]')) == [1, 1]
