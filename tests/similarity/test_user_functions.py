from pathlib import Path

import numba
import pytest
from rapidfuzz import distance, fuzz

import alias_em
from tests.helpers import clusters, rule, score, table

FUNCTIONS = """
import alias_em

@alias_em.similarity("token")
def mirrored(a, b):
    return a == b[::-1]
"""


def shared_start(a, b):
    length = 0
    while length < min(len(a), len(b)) and a[length] == b[length]:
        length += 1
    return length


@pytest.mark.parametrize("function", [shared_start, numba.njit(shared_start)], ids=["plain", "numba"])
def test_a_function_of_two_values(function):
    functions = [alias_em.similarity(function)]
    assert score('shared_start("x")', functions=functions, x=["Zoë@北京a", "zoe@北京b", "other"]) == 6
    assert score('shared_start("x")', functions=functions, x=["zoe", ""]) is None


def test_rapidfuzz_scorers():
    assert (
        score('token_sort_ratio("x")', functions=[alias_em.similarity(fuzz.token_sort_ratio)], x=["Ann Lee", "lee ann"])
        == 100
    )
    typos = alias_em.similarity(distance.Levenshtein.distance, "x", name="typos")
    assert typos.distance
    assert score('typos("x")', functions=[typos], x=["kitten", "sitting"]) == 3


def test_a_function_of_several_columns_gets_tuples():
    @alias_em.similarity("first", "last", as_written=True)
    def swapped(a, b):
        return a == b[::-1]

    data = table(first=["Ann", "Lee", "lee", ""], last=["Lee", "Ann", "ann", "Ann"])
    assert clusters(data, rule('swapped("first", "last")'), functions=swapped) == [1, 1, 2, 3]


def test_a_key_lets_the_engine_index_a_function():
    calls = []

    @alias_em.similarity("x", key=lambda value: "".join(sorted(value)))
    def anagram(a, b):
        calls.append((a, b))
        return True

    data = table(x=["listen", "silent", *(f"w{'z' * length}" for length in range(60))])
    result = alias_em.apply(data, rules=rule('anagram("x")'), functions=anagram)
    assert (result.summary.pairs_compared, result.summary.clusters, len(calls)) == (1, 61, 1)
    assert result.pairs == alias_em.apply(data, rules=result.rules, functions=anagram, brute_force=True).pairs


def test_a_lopsided_function_is_made_symmetric():
    first_length = alias_em.similarity(lambda a, b: len(a), name="first_length")
    assert score('first_length("x")', functions=[first_length], x=["a", "bbb"]) == score(
        'first_length("x")', functions=[first_length], x=["bbb", "a"]
    )


@pytest.mark.parametrize("compile", [lambda function: function, numba.njit], ids=["plain", "numba"])
def test_a_function_that_raises_is_reported_with_its_name_and_values(compile):
    def fragile(a, b):
        return 1 / (len(a) - len(b))

    with pytest.raises(alias_em.AliasError, match=r"fragile failed on '(ann|bob)' and '(ann|bob)': ZeroDivisionError"):
        clusters(
            table(x=["ann", "bob", "cy"]), rule('fragile("x") > 0'), functions=alias_em.similarity(compile(fragile))
        )


@pytest.fixture
def mirrored_list():
    """Duplicates that no built-in can tell from the other rows of their town."""
    tokens = [f"{(entity + 1) * 7919 * 104729 % 10**8:08}" for entity in range(90)]
    rows = [(f"town{entity // 3}", token[::step], entity) for entity, token in enumerate(tokens) for step in (1, -1)]
    towns, written, entities = zip(*rows, strict=True)
    data = table(town=towns, token=written).to_pandas()
    truth = table(id=[str(row + 1) for row in range(len(rows))], entity=list(map(str, entities))).to_pandas()
    data.to_csv("list.csv", index=False)
    truth.to_csv("truth.csv", index=False)
    Path("mine.py").write_text(FUNCTIONS)
    return data, truth


def test_a_function_file_is_learned_from_printed_and_applied(cli, mirrored_list):
    assert 'mirrored("token")' in cli("learn list.csv --truth truth.csv --labels 40 --functions mine.py").stdout
    cli("apply list.csv -o out.csv --functions mine.py")
    assert alias_em.evaluate("out.csv", "truth.csv").f1 == 1

    Path("mine.py").write_text('open("ran", "w")')
    assert "--functions mine.py" in cli("apply list.csv -o out.csv", status=2).stderr
    assert not Path("ran").exists()


def test_adding_a_function_in_the_middle_loses_no_label(mirrored_list):
    data, truth = mirrored_list
    session = alias_em.Session(data)

    def oracle(question):
        return bool(truth.entity[question.rows[0]] == truth.entity[question.rows[1]])

    session.ask(oracle, 15)
    before = session.project.labels.all()
    session.add_functions("mine.py")
    session.ask(oracle, 40)
    assert session.project.labels.all()[:15] == before
    assert alias_em.evaluate(alias_em.apply(data, rules=session.finish()), truth).f1 == 1


def test_a_broken_function_file_names_its_line(cli, small_list):
    Path("mine.py").write_text("import alias_em\nundefined\n")
    assert (
        "mine.py, line 2: NameError"
        in cli("apply list.csv -o o.csv --rules rules.txt --functions mine.py", status=2).stderr
    )
