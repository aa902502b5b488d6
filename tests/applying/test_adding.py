import datetime
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em.project.folder import Project
from tests.helpers import partition, read_csv, rule, table, write_csv

CLOSURE = "cluster_threshold = 0"
# None of these goes by frequencies for its verdict, so a full run must give just the same pairs.
CONDITIONS = [
    'same("surname", "dob") or same("email")',
    'shared_by("phone") <= 50 or same(prefix("surname", 3), "zip")',
    'edit("email") >= 0.85',
    'edit("surname") >= 0.65 and jaro_winkler("first_name") >= 0.9',
    'word_jaccard("street") >= 0.7 and same("city")',
    'days_apart("dob") <= 2 and difference("zip") <= 100',
    'same(across("first_name", "surname")) and same("zip")',
    'not edit("street") < 0.8 and same("zip")',
    'nickname("first_name") and ngram_jaccard(ALL) >= 0.5',
]
BY_FREQUENCY = [
    "word_cosine(ALL) >= 0.6",
    'ngram_containment("street") >= 0.8 and rarity("surname") >= 6',
    "rare_words(ALL, 4) >= 2",
    'rare_ngrams("street", 8) >= 3',
    'shared_by("city") <= 3',
    'rare_words(across("first_name", "surname"), 2) >= 1',
]


def applied(data, rules, **options):
    return alias_em.apply(data, rules=rules, quiet=True, **options)


def added(new, old, rules, **options):
    return alias_em.add(new, applied(old, rules, **options), quiet=True)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_adding_gives_the_clusters_of_a_full_run(people, condition):
    frame, rules = people[0], rule(condition, CLOSURE)
    full, grown = applied(frame, rules, id="id"), added(frame[540:], frame[:540], rules, id="id")
    assert partition(grown.cluster_ids) == partition(full.cluster_ids)
    assert grown.counts["  in earlier clusters"] > 0
    assert grown.table["id"].tolist() == frame["id"].tolist()


@pytest.mark.parametrize("condition", CONDITIONS)
def test_an_index_finds_the_pairs_of_a_full_run(people, condition):
    frame, rules = people[0], rule(condition)
    index, found = alias_em.Index(frame[:540], rules=rules, id="id", quiet=True), set()
    for record in frame[540:].to_dict("records"):
        found |= {(match.id, str(record["id"]), match.rule) for match in index.find(record)}
        index.add(record)
    new = set(frame["id"][540:].astype(str))
    pairs = applied(frame, rules, id="id").pairs[["left_id", "right_id", "rule"]].itertuples(index=False)
    assert found == {tuple(pair) for pair in pairs if pair[1] in new} != set()


@pytest.mark.parametrize("condition", BY_FREQUENCY)
def test_keys_lose_no_pair_under_frozen_frequencies(people, condition, monkeypatch):
    frame, rules = people[0], rule(condition)

    def found():
        index = alias_em.Index(frame[:560], rules=rules, id="id", quiet=True)
        return [{match.id for match in index.find(record)} for record in frame[560:].to_dict("records")]

    by_keys = found()
    monkeypatch.setattr("alias_em.applying.lookup.keys_for", lambda *_: [alias_em.applying.lookup.Key()])
    assert any(by_keys)
    assert by_keys == found()


@settings(max_examples=40)
@given(*[st.lists(st.tuples(st.sampled_from("ab "), st.sampled_from("xyz ")), max_size=6)] * 2)
def test_copies_and_blanks_come_out_as_in_a_full_run(old, new):
    def listed(rows):
        return table(a=[row[0] for row in rows], b=[row[1] for row in rows])

    rules = rule('same("a") or same("b")', CLOSURE, 'columns = {"a": "code", "b": "code"}')
    before, grown = applied(listed(old), rules), added(listed(new), listed(old), rules)
    assert partition(grown.cluster_ids) == partition(applied(listed(old + new), rules).cluster_ids)
    merged = {each: now for now, parts in grown.changes.merges.items() for each in parts}
    assert grown.cluster_ids[: len(old)].tolist() == [merged.get(each, each) for each in before.cluster_ids]


def test_old_rows_are_not_compared_with_each_other():
    seen = []

    @alias_em.similarity("name")
    def close(a, b):
        seen.append({a, b})
        return a[0] == b[0]

    before = applied(table(name=["a1", "a2", "a3", "b1"]), rule('close("name")'), functions=close)
    seen.clear()
    grown = alias_em.add(table(name=["a9", "c9", "c8"]), before, functions=close, quiet=True)
    assert grown.cluster_ids.tolist() == [1, 1, 1, 2, 1, 3, 3]
    assert all(pair & {"a9", "c9", "c8"} for pair in seen)


def test_confidence_is_that_of_a_full_run():
    rules = rule('same("a", "b")', leaf='duplicate(0.9)\nelif same("a"):\n    duplicate(0.7)')
    rows = table(a=list("ppqrpqs"), b=list("xxyzwyz"), c=list("abcdefg"))
    grown = added(rows.slice(4), rows.slice(0, 4), rules)
    assert grown.confidence == pytest.approx(applied(rows, rules).confidence, abs=1e-4, nan_ok=True)


def test_a_new_row_joins_two_clusters_unless_never_or_an_answer_parts_them():
    old, new = table(a=["p", "q"], b=["x", "y"], tax=["one", "two"]), table(a=["p"], b=["y"], tax=[""])
    joining = 'same("a") or same("b")', "cluster_threshold = 0.3"
    grown = added(new, old, rule(*joining))
    assert (grown.cluster_ids.tolist(), grown.changes.merges, grown.changes.retired) == ([1, 1, 1], {1: [1, 2]}, 1)
    assert added(new, old, rule(*joining, 'never = [present("tax") and not same("tax")]')).changes.merges == {}
    alias_em.labels(old, project="project", add=[(1, 2, "no")])
    assert added(new, old, rule(*joining), project="project").changes.merges == {}


def test_an_answer_binds_a_new_row_and_a_lookup():
    rows, rules = table(name=["ann", "bob", "annie"], city=["york", "hull", "hull"]), rule('same("city")')
    alias_em.labels(rows, project="project", add=[(1, 3, "yes"), (2, 3, "no")])
    assert added(rows.slice(2), rows.slice(0, 2), rules, project="project").cluster_ids.tolist() == [1, 2, 1]
    index = alias_em.Index(rows, rules=rules, project=Project("project"), quiet=True)
    found = index.find({"name": "annie", "city": "hull"})
    assert [(match.id, match.rule) for match in found] == [("1", "answer"), ("3", "identical")]


def test_the_command_adds_in_place_again_and_again(cli, small_list):
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    write_csv("new.csv", "city,id,name,note", "York,e,Bob Jonas,hi", "Hull,f,Cy,")
    assert "3 kept, 1 new" in cli("add new.csv --to out.csv -o out.csv --rules rules.txt --id id").stdout
    write_csv("new.csv", "id,name,city", "g,CY,Hull")
    cli("add new.csv --to out.csv -o out.csv --rules rules.txt --id id")
    rows = read_csv("out.csv")
    assert rows[0] == ["id", "name", "city", "note", "cluster_id", "confidence"]
    assert [row[4] for row in rows[1:]] == list("1123244")
    assert rows[5] == ["e", "Bob Jonas", "York", "hi", "2", "0.9"]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["id,name", "e,Al"], "--rules rules.txt --id id", 'new.csv has no column "city"'),
        (["id,name,city", "a,Al,York"], "--rules rules.txt --id id", 'the id "a" is repeated'),
        (["id,name,city", "e,Al,York"], "", "There is no project here"),
    ],
)
def test_unfit_new_rows_leave_the_output_as_it_was(cli, small_list, lines, options, message):
    cli("apply list.csv --rules rules.txt --id id -o out.csv")
    write_csv("new.csv", *lines)
    before = Path("out.csv").read_bytes()
    assert message in cli(f"add new.csv --to out.csv -o out.csv {options}", status=2).stderr
    assert Path("out.csv").read_bytes() == before


def test_a_link_is_refused():
    link = alias_em.apply(table(a=["p"]), table(a=["p"]), rules=rule('same("a")'), quiet=True)
    with pytest.raises(alias_em.AliasError, match="for one list"):
        alias_em.add(table(a=["p"]), link)


def test_an_index_reads_a_record_as_its_list_is_read():
    prices = ["1.234,50", "2,75", "10,25"]
    data = pa.table({"price": prices, "day": ["25/02/2020", "03/04/2020", "26/02/2020"], "size": [1.0, 2.5, None]})
    kinds = 'columns = {"price": "number", "day": "date", "size": "number"}'
    index = alias_em.Index(applied(data, rule('difference("price") <= 1 or same("day") or same("size")', kinds)))
    for record, id in [({"price": "1.234"}, "1"), ({"day": datetime.date(2020, 4, 3)}, "2"), ({"size": 1.0}, "1")]:
        assert [(match.id, match.record["cluster_id"]) for match in index.find(record)] == [(id, id)]
    assert {"size": float("nan")} not in index


def test_an_index_refuses_what_does_not_fit(small_list):
    index = alias_em.Index("list.csv", rules="rules.txt", id="id")
    for record, message in [
        ({"id": "a"}, "already"),
        ({"name": "Al"}, "needs an id"),
        ({"nme": ""}, '"name"'),
        ([], "mapping"),
    ]:
        with pytest.raises(alias_em.AliasError, match=message):
            index.add(record)
    assert len(index) == 4
