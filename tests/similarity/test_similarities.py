import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, JaroWinkler

import alias_em
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import ids
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Scorer, builtin
from alias_similarity.text.normalise import as_code, as_words
from alias_similarity.text.parsing import as_date, as_number
from tests.helpers import rule, score, table


def all_pairs(name, strings, *options):
    values = Values.of(Texts.of(strings), ids(range(len(strings))), np.ones(len(strings), np.int32))
    left, right = (ids(each.ravel()) for each in np.indices((len(strings), len(strings))))
    return zip(left, right, BUILT_INS[name].prepare(values, *options).score(left, right), strict=True)


letters = st.sampled_from("abcé名😀")
strings = st.one_of(st.text(letters, min_size=1, max_size=9), st.text(letters, min_size=60, max_size=68))


@pytest.mark.parametrize(
    ("name", "reference"), [("edit", OSA.normalized_similarity), ("jaro_winkler", JaroWinkler.similarity)]
)
@given(st.lists(strings, min_size=2, max_size=10))
def test_character_kernels_agree_with_rapidfuzz(name, reference, texts):
    for a, b, found in all_pairs(name, texts):
        assert found == pytest.approx(reference(texts[a], texts[b]))


@given(
    st.lists(st.text(st.sampled_from("aéè名各"), min_size=2, max_size=4), min_size=2, max_size=25),
    st.text("aé", max_size=3),
)
def test_one_slip_is_one_step_of_rapidfuzz(starts, end):
    texts = [start + end for start in starts]
    for a, b, found in all_pairs("nearly_same", texts):
        steps, long_enough = OSA.distance(texts[a], texts[b]), max(len(texts[a]), len(texts[b])) >= 4
        assert found == (1 if steps == 0 else 0.7 if steps == 1 and long_enough else 0)


@pytest.mark.parametrize(
    ("measure", "values", "expected"),
    [
        ('nearly_same("a")', ["1980-02-03", "1980-03-02"], 0.7),
        ('nearly_same("a")', ["1980-02-03", "1981-03-02"], 0),
        ('name_likeness("a")', ["Bill", "William"], 0.75),
        ('name_likeness("a")', ["W.", "William"], 0.75),
        ('name_likeness("a")', ["Mary", "William"], 0),
        ('shared_by("a")', ["ann", "Ann", "ANN", "ANN", "bob"], 3),
        ('shared_by("a")', ["ann", "bob"], None),
        ('near_rarity("a")', ["smith", "smyth", "smith"], 0.7),
    ],
)
def test_graded_agreement(measure, values, expected):
    assert score(measure, a=values) == expected


@pytest.mark.parametrize("unit", ["word", "ngram"])
@given(
    st.lists(
        st.lists(st.text("abé", min_size=1, max_size=3), min_size=1, max_size=5).map(" ".join), min_size=2, max_size=6
    )
)
def test_set_kernels_agree_with_plain_sets(unit, texts):
    sets = [
        set(text.split()) if unit == "word" else {f" {text} "[i : i + 3] for i in range(len(text))} for text in texts
    ]

    def weight(tokens, power):
        return sum(math.log2((len(sets) + 1) / sum(token in each for each in sets)) ** power for token in tokens)

    references = {
        "jaccard": lambda a, b: len(a & b) / len(a | b),
        "cosine": lambda a, b: weight(a & b, 2) / math.sqrt(weight(a, 2) * weight(b, 2)),
        "containment": lambda a, b: weight(a & b, 1) / min(weight(a, 1), weight(b, 1)),
    }
    for ratio, reference in references.items():
        for a, b, found in all_pairs(f"{unit}_{ratio}", texts, *([3] if unit == "ngram" else [])):
            assert found == pytest.approx(reference(sets[a], sets[b]), abs=0.005)


@pytest.mark.parametrize(
    ("measure", "a", "b", "expected"),
    [
        ('same("x")', "Zoë O'Neil", "  zoe  ONEIL ", 1),
        ('same("x")', "", "", None),
        ('same("x")', "---", "---", None),
        ('missing("x")', "a", "", 1),
        ('present("x")', "a", "b", 1),
        ('edit("x")', "martha", "marhta", 5 / 6),
        ('edit("x")', "김철수", "김철호", 2 / 3),
        ('edit("x")', "martha", "", None),
        ('soundex("x")', "Robert", "Rupert", 1),
        ('soundex("x")', "张三", "张四", 0),
        ('metaphone("x")', "Catherine", "Kathryn", 1),
        ('nickname("x")', "Bob Smith", "Robert Smith", 1),
        ('nickname("x")', "Bob", "Alice", 0),
        ('abbreviation("x")', "IBM", "International Business Machines", 1),
        ('abbreviation("x")', "Smith, J.", "John Smith", 1),
        ('abbreviation("x")', "12 Mill Rd", "120 Mill Road", 2 / 3),
        ('initials("x")', "J. R. Hartley", "John Ronald Hartley", 1),
        ('sorted_words("x")', "Smith, John", "John Smith", 1),
        ('same(prefix("x", 3))', "Émile", "emily", 1),
        ('word_jaccard("x")', "a b c", "b c d", 0.5),
        ('word_jaccard("x")', "北京大学", "北京大", 0.75),
        ('shared_numbers("x")', "flat 007, 12 high st", "7/13 high street", 1 / 3),
        ('shared_numbers("x")', "flat 7", "no number", None),
        ('shared_numbers("x")', "rice 1.5 kg", "rice 5.1 kg", 0),
        ('shared_numbers("x")', "rice 1.50 kg, 2.0 l, 0.5 m", "rice 1,5 kg 2 l .5 m", 1),
        ('shared_numbers("x")', "rice 10 kg", "rice 1.0 kg", 0),
        ('shared_numbers("x")', "ann.lee.7@example.com", "flat 7", 1),
        ('word_jaccard("x")', "rice 1.5 sacks", "rice 5.1 sacks", 0.5),
        ('model_codes("x")', "rice 1.5kg", "rice 15kg", 0),
        ('difference("x")', "(5)", "5", 10),
        ('difference("x")', "1,200.50-", "-1200.5", 0),
        ('model_codes("x")', "Sony HDR-SR12 camcorder", "handycam (HDRSR 12) by sony", 1),
        ('model_codes("x")', "Sony HDR-SR12", "Sony HDR-SR11", 0),
        ('difference("x")', "$1,200.50", "-4", 1204.5),
        ('difference("x")', "0.3", "0.1", 0.2),
        ('difference("x")', "12", "twelve", None),
        ('relative_difference("x")', "80", "100", 0.2),
        ('relative_difference("x")', "0", "0.0", 0),
        ('range_overlap("x")', "pp. 101-10", "106-115", 5 / 15),
        ('days_apart("x")', "28 Feb 2024", "2024-03-01", 2),
        ('days_apart("x")', "03/02/1980", "1980-02-03", None),
        ('seconds_apart("x")', "28 Feb 2024 11:59:30 pm", "2024-02-29T00:00:10.125", 40.125),
        ('seconds_apart("x")', "2024-03-01 09:00:00+09", "2024-03-01T00:00:07Z", 7),
        ('seconds_apart("x")', "1969-12-31 23:59:58", "1970-01-01 00:00", 2),
        ('seconds_apart("x")', "2024-03-01 09:00", "2024-03-01", None),
        ('km_apart("x")', "51.5074, -0.1278", "48.8566, 2.3522", pytest.approx(343.6, abs=0.1)),
        ('km_apart("x")', "0.0, 179.9", "0.0, -179.9", pytest.approx(22.24, abs=0.01)),
    ],
)
def test_scores(measure, a, b, expected):
    found = score(measure, x=[a, b], other=["p", "q"])
    assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def test_fields_of_several_columns():
    swapped = {"first": ["ann", "lee"], "last": ["lee", "ann"]}
    assert score('same("first", "last")', **swapped) == 0
    assert score('edit(across("first", "last"))', **swapped) == 1
    assert score('word_jaccard(joined("first", "last"))', **swapped) == 1
    assert score('same(joined("first", "last"))', first=["ann lee", "ann"], last=["", "lee"]) == 1
    assert score('days_apart(joined("y", "m", "d"))', y=["1999", "2000"], m=["12", "1"], d=["31", "2"]) == 2
    assert score('km_apart(joined("lat", "lon"))', lat=["0", "1"], lon=["5", "5"]) == pytest.approx(111.2, abs=0.01)


def test_a_rare_value_tells_more_than_a_common_one():
    others = {"other": list("abcdefg")}
    assert score('rarity("x")', x=["q", "q", *"zzzzz"], **others) == 2
    assert score('rarity("x")', x=[*"zzzz", *"qqq"], **others) == 1
    assert score('rarity("x")', x=["q", "z", *"zzzzz"], **others) == 0


def test_whole_record_tallies():
    columns = {"a": ["p", "p", "r"], "b": ["p", "q", "r"], "c": ["p", "", "r"]}
    assert [score(f"{name}(ALL)", **columns) for name in ("agreements", "conflicts", "shared_rarity", "evidence")] == [
        1,
        1,
        1,
        0,
    ]


def test_a_missing_term_adds_nothing_to_a_sum():
    total = 'total = 2 * edit("a") + 3 * (edit("b") - 0.5) - same("c")'
    assert score("total", total, a=["ab", "ax"], b=["", "x"], c=["k", "k"]) == 0


def test_placeholders_are_missing_in_every_form():
    setting = 'treat_as_missing = {"x": ["-1"]}', 'columns = {"x": "number", "y": "name"}'
    assert score('difference("x")', *setting, x=["-1.0", "3"], y=["a", "b"]) is None
    assert score('difference("x")', *setting, x=["1", "3"], y=["a", "b"]) == 2


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("ＡＢＣ　１２", "abc 12"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("İSTANBUL", "istanbul"),
        ("हिन्दी", "हिन्दी"),
        ("محمد ٣", "محمد 3"),
        ("ПЁТР", "петр"),
        ("e\u0301\u200b", "e"),
    ],
)
def test_normalisation_deletes_no_letter(written, expected):
    assert as_words(Texts.of(["x", written, ""])).strings() == ["x", expected, ""]


@pytest.mark.parametrize("kind", ["code", "short text"])
@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        ("1.5kg", "15kg", False),
        ("1,5 kg", "15 kg", False),
        (".5 l", "5 l", False),
        ("-5", "5", False),
        ("1/2", "12", False),
        ("1-23", "12-3", False),
        ("v1.2.3", "v12.3", False),
        ("1234567.8", "12345678", False),
        ("192.168.1.11", "192.168.11.1", False),
        ("ann@ab.com", "anna@b.com", False),
        ("ann@a-b.com", "ann@ab.com", False),
        ("https://ab.com/c", "https://a.b.com/c", False),
        ("1.0 kg", "10 kg", False),
        ("1.05 kg", "15 kg", False),
        ("1996.0", "1996", True),
        ("5550102000.0", "5550102000", True),
        ("1,5 kg", "1.5 KG", True),
        ("１．５ kg", "1.5 kg", True),
        ("1–2", "1-2", True),
        (" (Ann@Example.com).", "ann@example.com", True),
        ("www.example.com/", "WWW.EXAMPLE.COM", True),
        ("(555) 010.2000", "555-010-2000", True),
        ("06.12.34.56.78", "06 12 34 56 78", True),
        ("123.456.789-00", "123 456 789 00", True),
    ],
)
def test_punctuation_counts_only_where_it_changes_a_value(kind, a, b, equal):
    assert score('same("x")', f'columns = {{"x": "{kind}"}}', x=[a, b]) == equal


@pytest.mark.parametrize(
    ("written", "years"),
    [
        (["16-Oct-56", "1956-10-16", "1/31/04", "2004-01-31"], [1956, 1956, 2004, 2004]),
        (["16-Oct-56", "1930-01-02", "2005-01-02", "2 Jan 20"], [1956, 1930, 2005, 1920]),
        (["16-Oct-56", "2031-01-02", "2050-01-02", "2 Jan 20"], [2056, 2031, 2050, 2020]),
        (["16-Oct-56", "1856-10-16", "1990-01-02", "2010-01-02", "29 Feb 00"], [1856, 1856, 1990, 2010, 2000]),
        (["16-Oct-56", "2 Jan 68", "2 Jan 69", "2 Jan 26"], [1956, 1968, 1969, 2026]),
    ],
)
def test_a_two_digit_year_takes_the_century_that_its_column_shows(written, years):
    assert [int(date[:4]) for date in as_date(Texts.of(written), None).strings()] == years


def test_codes_numbers_and_dates_have_one_spelling():
    assert as_code(Texts.of(["(555) 010-2000", "555.010.2000"])).strings() == ["5550102000"] * 2
    assert as_number(Texts.of(["1.234,5", "0,25", "12345678901234567890"])).strings() == [
        "1234.5",
        "0.25",
        "12345678901234567890",
    ]
    dates = Texts.of(["03/02/1980", "Feb 3, 1980", "1980-02-03T10:30:00", "1980/2/3", "3.2.80", "03-FEB-1980"])
    assert as_date(dates, "day-first").strings() == ["1980-02-03"] * 6
    assert as_date(dates, "month-first").strings()[0] == "1980-03-02"


@pytest.mark.parametrize("name", [name for name, each in BUILT_INS.items() if each.total])
@given(st.lists(st.text("ab 1é", min_size=1, max_size=6).map(str.strip).filter(bool), min_size=2, max_size=5))
def test_a_total_similarity_scores_every_pair_of_values(name, texts):
    options = filter(None, [BUILT_INS[name].option])
    assert not any(math.isnan(found) for _, _, found in all_pairs(name, [" ".join(t.split()) for t in texts], *options))


def test_one_definition_gives_a_similarity_to_learning_applying_and_the_drawing(people, monkeypatch):
    monkeypatch.setitem(BUILT_INS, "same_length", None)  # so that it is taken out again

    @builtin("same_length", "as long", phrase="equally long {}", cost=5, yes_no=True, whole_record=True)
    class SameLength(Scorer):
        def __init__(self, values):
            self.lengths = values.per_record(values.texts.lengths().astype(float))

        def score(self, left, right):
            return 1 - np.sign(abs(self.lengths[left] - self.lengths[right]))

    session = alias_em.Session(people[0], id="id", quiet=True)
    assert "same_length(ALL)" in map(str, session.learner.pool.calls)
    rules = alias_em.Rules(rule('same_length("a")'))
    assert alias_em.apply(table(a=["ab", "xyz", "cd"]), rules=rules, quiet=True).cluster_ids.tolist() == [1, 2, 1]
    assert "Equally long a holds" in rules.svg()
