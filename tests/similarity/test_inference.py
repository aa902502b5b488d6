import pytest

import alias_em
from tests.helpers import table

ROWS = range(60)
WORDS = [
    "alder",
    "birch",
    "cedar",
    "damson",
    "elder",
    "fir",
    "gorse",
    "hazel",
    "ivy",
    "juniper",
    "kapok",
    "larch",
    "maple",
]
COLUMNS = {
    "name": [f"{WORDS[i % 13].title()} {WORDS[i % 7].title()}" for i in ROWS],
    "short text": [f"{WORDS[i % 13]} planks, {WORDS[i % 7]} edged, planed" for i in ROWS],
    "address": [f"{i * 7} {WORDS[i % 13]} street" for i in ROWS],
    "organisation": [f"{WORDS[i % 13]} {WORDS[i % 7]} {('Ltd', '', 'GmbH')[i % 3]}" for i in ROWS],
    "person": [f"{('Mary', 'Tom', 'Yusuf')[i % 3]} {WORDS[i % 13].title()}" for i in ROWS],
    "long text": [" ".join(WORDS[i % 5 :]) for i in ROWS],
    "quantity": [f"{i * 25} g" if i % 2 else f"{i / 4}kg" for i in ROWS],
    "code": [f"0{2100 + i * 31}" for i in ROWS],
    "number": [f"{i * 13.7:.2f}" for i in ROWS],
    "date": [f"{i % 28 + 1}/{i % 12 + 1}/19{i + 30}" for i in ROWS],
    "coordinates": [f"{51 + i / 100:.3f}, {-i / 50:.3f}" for i in ROWS],
}


def test_each_kind_is_told_from_the_values():
    columns = {f"c{place}": values for place, values in enumerate(COLUMNS.values())}
    assert list(alias_em.Session(table(**columns)).kinds.values()) == list(COLUMNS)


def test_part_numbers_are_codes():
    assert alias_em.Session(table(x=[f"AB-{i * 37}/X" for i in ROWS])).kinds == {"x": "code"}


def test_a_column_that_numbers_the_rows_is_left_out_and_the_user_is_told(capsys):
    serials = {"n": [str(60 - i) for i in ROWS], "ref": [f"C-{1000 + i}" for i in ROWS]}
    session = alias_em.Session(table(**serials, who=COLUMNS["name"], born=COLUMNS["date"]))
    assert session.kinds == {"who": "name", "born": "date"}
    told = capsys.readouterr().err
    assert "ref   left out: it only numbers the rows" in told
    assert "born  date, day-first" in told


def test_kinds_can_be_overridden():
    data = table(n=[str(i) for i in ROWS], who=COLUMNS["name"])
    assert alias_em.Session(data, kinds={"who": "long-text", "n": "number"}).kinds == {
        "n": "number",
        "who": "long text",
    }
    with pytest.raises(alias_em.AliasError, match='Did you mean "name"'):
        alias_em.Session(data, kinds={"who": "names"})


def test_placeholders_are_listed_but_a_common_value_is_not():
    data = table(
        surname=["Smith"] * 30 + ["N/A"] * 9 + COLUMNS["name"][:21], phone=["000-000-0000"] * 20 + COLUMNS["code"][:40]
    )
    rules = alias_em.learn(data, oracle=lambda question: False, labels=3).parse()
    assert rules.schema.treat_as_missing == {"surname": ("N/A",), "phone": ("000-000-0000",)}
