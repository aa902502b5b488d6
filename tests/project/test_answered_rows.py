"""An answer binds the rows that it was given for, through edits and among identical rows, and binds no others."""

import itertools
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em.project.folder import Project
from alias_em.project.label_store import Label
from alias_em.web.browsing import Browser
from tests.helpers import partition, rule, table, write_csv

BY_NAME = rule('same("name")', 'columns = {"name": "name", "street": "short text", "city": "short text"}')
ANN, BOB = ("Anna Smith", "12 Mill Lane", "Leeds"), ("Bob Jones", "7 High Road", "York")
CY, DI = ("Cy Young", "3 Quay Side", "Hull"), ("Di Prince", "9 Abbey Walk", "Bath")
OTHER_ANN = ("Anna Smith", "40 Park View", "Derby")


def listed(*rows, ids=None, **more):
    names, streets, cities = zip(*rows, strict=True)
    return table(id=list(ids or "abcdefgh"[: len(rows)]), name=names, street=streets, city=cities, **more)


def answered(data, *answers, rules=BY_NAME, id="id", right=None):
    alias_em.labels(data, right, add=list(answers), project="project", id=id)
    Path("project/rules.txt").write_text(rules)
    return {"project": "project", "id": id, "quiet": True}


def grouped(result):
    """Each cluster's ids, as one word."""
    ids = result.to_arrow()["id"].to_pylist()
    return sorted("".join(sorted(each)) for each in partition(result.cluster_ids.tolist(), ids))


def unused(result):
    return [note for note in result.summary.notes if "not used" in note]


def test_an_answer_follows_edited_rows_by_their_ids():
    options = answered(listed(ANN, OTHER_ANN, BOB, CY), ("a", "b", "no"), ("c", "d", "yes"))
    moved, respelt = (*ANN[:2], "Otley"), ("Robert Jones", *BOB[1:])
    result = alias_em.apply(listed(CY, respelt, OTHER_ANN, moved, ids="dcba"), **options)
    assert (grouped(result), unused(result)) == (["a", "b", "cd"], [])


def test_a_serial_column_serves_as_the_id():
    options = answered(listed(ANN, OTHER_ANN, BOB, ids="123"), (1, 2, "no"), id=None)
    assert grouped(alias_em.apply(listed((*ANN[:2], "Otley"), OTHER_ANN, BOB, ids="123"), **options)) == ["1", "2", "3"]


def test_an_answer_is_not_given_to_strangers_with_the_same_ids(cli):
    options = answered(listed(ANN, BOB), ("a", "b", "yes"))
    result = alias_em.apply(listed(CY, DI), **options)
    note = "Your yes for a and b is not used: each has other values now, too unlike the stored ones."
    assert (grouped(result), unused(result)) == (["a", "b"], [note])
    write_csv("next.csv", "id,name,street,city", *(f"{id},{','.join(row)}" for id, row in (("a", CY), ("b", DI))))
    assert note in cli("apply next.csv --id id --project project -o out.csv --quiet").stdout
    assert "too unlike" in cli("labels next.csv --id id --project project").stdout


def test_ids_are_not_trusted_once_rows_are_found_under_other_ids():
    options = answered(listed(ANN, BOB, CY, DI), ("a", "b", "yes"), ("c", "d", "yes"))
    neighbour = ("Alan Smythe", *ANN[1:])
    result = alias_em.apply(listed(neighbour, CY, DI, BOB), **options)
    assert grouped(result) == ["a", "bc", "d"]
    assert "given out anew" in unused(result)[0]


def test_the_first_unused_answers_are_named_and_the_rest_counted():
    names = [f"person {number}" for number in range(14)]
    options = answered(
        table(name=names), *((n, n + 1, "no") for n in range(1, 14, 2)), rules=rule('same("name")'), id=None
    )
    notes = unused(alias_em.apply(table(name=["other", "person 1"]), **options))
    assert notes[0] == 'Your no for "person 0" and "person 1" is not used: the first is not in this list.'
    assert notes[5:] == ["In all, 7 answers are not used. `labels` lists them."]
    assert len(list(filter(None, alias_em.labels(table(name=["x"]), project="project")["not_used"].to_pylist()))) == 7


@pytest.mark.parametrize("id", ["id", None])
def test_twins_stay_apart_when_what_tells_them_apart_is_left_out(id):
    data = listed(ANN, ANN, BOB, OTHER_ANN, first=["Eve", "Joy", "Bob", "J."])
    a, b, _, d = "abcd" if id else (1, 2, 3, 4)
    options = answered(data, (a, b, "no"), (b, d, "yes"), id=id)
    for order in itertools.permutations(range(4)):
        result = alias_em.apply(data.take(list(order)), **options)
        assert (grouped(result), unused(result)) == (["a", "bd", "c"], [])
    explained = alias_em.explain(data, a, b, **options)
    assert (explained.answer, explained.same_cluster, explained.rule) == (False, False, "identical")
    assert alias_em.explain(data, a, d, **options).answer is None


def test_twins_answered_without_ids_are_found_by_the_left_out_column():
    data = listed(ANN, ANN, ANN, first=["Eve", "Joy", "Kay"])
    options = answered(data)
    eve, joy, kay = data.drop_columns("id").to_pylist()
    Project("project").labels.add(Label(eve, kay, False, "answer"), Label(joy, kay, True, "answer"))
    assert grouped(alias_em.apply(data, **options)) == ["a", "bc"]


def test_an_answer_does_not_pass_from_a_deleted_twin_to_another_copy():
    options = answered(listed(ANN, ANN, ANN), ("a", "b", "no"))
    result = alias_em.apply(listed(ANN, ANN, ids="bc"), **options)
    assert grouped(result) == ["bc"]
    assert unused(result) == ["Your no for a and b is not used: the first is not in this list."]


def test_an_answer_holds_for_copies_unless_another_says_otherwise():
    data = listed(ANN, ANN, OTHER_ANN)
    assert grouped(alias_em.apply(data, **answered(data, ("a", "c", "no")))) == ["ab", "c"]
    assert grouped(alias_em.apply(data, **answered(data, ("b", "c", "yes")))) == ["a", "bc"]


def test_a_yes_joins_just_its_own_rows_among_copies_that_never_parts():
    data = listed(ANN, ANN, ANN, ANN, BOB)
    options = answered(data, ("b", "c", "yes"), ("d", "e", "yes"), rules=rule('same("name")', "never = [same(ALL)]"))
    assert grouped(alias_em.apply(data, **options)) == ["a", "bc", "de"]


def test_in_a_link_the_answered_copy_gets_the_partner():
    left, right = listed(ANN, ANN), listed(OTHER_ANN, ids="x")
    options = answered(left, ("b", "x", "yes"), right=right)
    result = alias_em.apply(left, right, **options)
    assert grouped(result) == ["a", "bx"]
    assert not any("not kept" in note for note in result.summary.notes)


def test_added_rows_and_lookups_keep_twins_apart():
    data = listed(ANN, BOB, ANN, OTHER_ANN, CY)
    options = answered(data, ("a", "c", "no"), ("c", "d", "yes"), ("b", "e", "yes"))
    for old in (1, 2, 3, 4):
        grown = alias_em.add(data[old:], alias_em.apply(data[:old], **options), quiet=True)
        assert (grouped(grown), grown.notes) == (["a", "be", "cd"], [])
    edited = listed(("Cy Younge", *CY[1:]), ids="e")
    assert "be" in grouped(alias_em.add(edited, alias_em.apply(data[:4], **options), quiet=True))
    assert "is not used" in repr(alias_em.add(data[1:2], alias_em.apply(data[:1], **options), quiet=True))

    index, rows = alias_em.Index(data, **options), data.to_pylist()
    assert [(each.id, each.rule) for each in index.find(rows[2])] == [("d", "answer"), ("c", "identical")]
    assert {each.id for each in index.find(rows[0] | {"id": "new"})} == {"a", "c", "d"}
    assert [each.id for each in index.find(edited.to_pylist()[0])] == ["b"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_identical_rows_are_split_and_joined_again(with_ids):
    data = listed(ANN, ANN, ANN, OTHER_ANN)
    data = data if with_ids else data.drop_columns("id")
    options = answered(data, id="id" if with_ids else None)

    def browser():
        return Browser(alias_em.apply(data, **options), Project("project"))

    assert browser().split([1]) == 3
    assert alias_em.apply(data, **options).cluster_ids.tolist() == [1, 2, 1, 1]
    assert browser().why(0, 1).answer is False
    browser().join(0, 1)
    assert alias_em.apply(data, **options).cluster_ids.tolist() == [1, 1, 1, 1]


def test_folded_in_audit_answers_have_ids():
    data = listed(ANN, ANN)
    options = answered(data)
    audit = alias_em.AuditSession(alias_em.apply(data, **options))
    audit.ask(lambda question: False, 1)
    audit.fold_in()
    assert grouped(alias_em.apply(listed(ANN, (*ANN[:2], "Otley")), **options)) == ["a", "b"]


@settings(max_examples=40)
@given(st.data())
def test_consistent_answers_all_bind_in_any_order_of_the_rows(draw):
    rows = draw.draw(st.lists(st.sampled_from([ANN, OTHER_ANN, BOB]), min_size=7, max_size=7))
    entity = draw.draw(st.lists(st.integers(0, 2), min_size=7, max_size=7))
    pairs = draw.draw(st.lists(st.sampled_from(list(itertools.combinations(range(7), 2))), max_size=6))
    data, project = listed(*rows), Project(None)
    options = {"rules": BY_NAME, "project": project, "id": "id", "quiet": True}
    dataset = alias_em.apply(data, **options).dataset
    project.labels.add(*(Label.about(dataset, (a, b), entity[a] == entity[b], "answer") for a, b in pairs))
    result = alias_em.apply(data, **options)
    assert all((result.cluster_ids[a] == result.cluster_ids[b]) == (entity[a] == entity[b]) for a, b in pairs)
    shuffled = data.take(pa.array(draw.draw(st.permutations(range(7)))))
    assert grouped(alias_em.apply(shuffled, **options)) == grouped(result)


def test_columns_that_all_rows_share_do_not_make_a_stranger_the_same_row():
    """Each month's dues are numbered from 1 again."""

    def dues(*names):
        shared = {"amount": "25.00", "method": "direct debit", "status": "settled"}
        return table(id=list("abcdef"), name=names, **{name: [value] * 6 for name, value in shared.items()})

    first = dues("Ann Smith", "Anne Smith", "Bob Jones", "Rob Jones", "Cy Young", "Cy Yung")
    options = answered(first, ("a", "b", "yes"), ("c", "d", "yes"), ("e", "f", "yes"), rules=rule('same("name")'))
    result = alias_em.apply(dues("Di Prince", "Ed Ford", "Flo Hart", "Gus Webb", "Hal Moss", "Ivy Kerr"), **options)
    assert (grouped(result), len(unused(result))) == (list("abcdef"), 3)
