"""Rows that differ only in their id or a left-out column are asked about, and joined if the answers support it."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

import alias_em
from tests.helpers import table, write_csv


def invoices():
    draw = random.Random(0)
    vendors = [draw.choice(["Bolin", "Pruett", "Okafor", "Haines", "Marsh", "Quill"]) + " Ltd" for _ in range(60)]
    amounts = [draw.choice(["49.00", "99.00", "250.00", "720.00"]) for _ in range(60)]
    return table(number=[f"INV-{1001 + row}" for row in range(60)], vendor=vendors, amount=amounts)


def identical(question):
    return question.note is not None


def deduped(data, oracle, labels=12, **options):
    asked = []
    result = alias_em.dedupe(
        data, oracle=lambda question: asked.append(question) or oracle(question), labels=labels, quiet=True, **options
    )
    return result, asked


@pytest.mark.parametrize("options", [{}, {"id": "number"}, {"ignore": "number"}])
def test_invoices_stay_apart_if_the_answers_are_no(options):
    result, asked = deduped(invoices(), lambda question: False, **options)
    assert result.summary.clusters == 60
    assert "never = [same(ALL)]" in result.rules.text
    assert asked[0].note == 'These rows differ only in "number".'
    assert sum(map(identical, asked)) == 4


def test_they_stay_apart_if_skipped_and_nothing_is_a_duplicate():
    result, _ = deduped(invoices(), lambda question: None if identical(question) else False)
    assert result.summary.clusters == 60


def test_a_yes_takes_two_questions_at_most():
    result, asked = deduped(invoices(), identical, labels=40)
    assert [place for place, question in enumerate(asked) if identical(question)] == [0, 30]
    assert result.summary.clusters == len(invoices().group_by(["vendor", "amount"]).aggregate([]))


@pytest.mark.parametrize(("key", "clusters", "told"), [("y", 1, "are joined"), ("n", 3, "stay apart")])
def test_they_are_asked_about_when_there_is_no_other_pair(cli, key, clusters, told):
    write_csv("list.csv", "no,vendor,amount", *(f"{number},Bolin Ltd,99.00" for number in (1, 2, 3)))
    done = cli("dedupe list.csv -o out.csv", keys=key)
    assert 'differ only in "no"' in done.stderr
    assert told in done.stderr
    assert alias_em.apply("list.csv", quiet=True).summary.clusters == clusters


def test_rows_that_are_the_same_in_every_column_join_unasked():
    data = invoices().drop_columns("number")
    result, asked = deduped(data, lambda question: False)
    assert not any(map(identical, asked))
    assert result.summary.clusters == len(data.group_by(["vendor", "amount"]).aggregate([]))


def test_mixed_answers_part_the_vague_rows_and_join_the_full_ones():
    vague = [(name, "") for name in ("ann", "bob", "cyd", "dot", "eve", "fay", "guy", "hal") for _ in range(6)]
    full = [(f"{name} {place}", f"{name}{place}@x.org") for place, (name, _) in enumerate(vague[::2]) for _ in range(2)]
    names, emails = zip(*vague, *full, strict=True)
    data = table(id=[f"r{row}" for row in range(len(names))], name=names, email=emails)
    result, _ = deduped(data, lambda question: identical(question) and bool(question.left["email"]), 40, id="id")
    assert "same(ALL) and shared_rarity(ALL) <" in result.rules.text
    assert result.summary.clusters == len(vague) + len(full) // 2


def test_learning_takes_its_own_condition_out_again_and_leaves_the_users():
    data, options = invoices(), {"id": "number", "project": "project", "quiet": True}
    session = alias_em.Session(data, **options)
    session.ask(lambda question: False, 3)
    assert session.finish().parse().never
    session = alias_em.Session(data, **options)
    for rows, _ in session.answers():
        session.correct(rows, True)
    text = session.finish().text
    assert "never" not in text
    Path("project/rules.txt").write_text(text.replace("format = 2", "format = 2\nnever = [same(ALL)]"))
    assert alias_em.Session(data, **options).finish().parse().never


def test_one_correction_does_not_part_every_copy():
    session = alias_em.Session(invoices(), id="number", quiet=True)
    session.ask(identical, 1)
    rows = session.records.rows
    for record in [each for each in range(len(rows.weights)) if rows.weights[each] > 1][:3]:
        if (pair := tuple((rows.record_of_row == record).nonzero()[0][:2].tolist())) not in dict(session.answers()):
            session.correct(pair, False)
    assert not session.finish().parse().never


def test_an_answer_about_them_is_undone():
    session = alias_em.Session(invoices(), quiet=True)
    first = session.question()
    session.answer(False)
    session.undo()
    assert (session.question(), session.project.labels.all()) == (first, [])


def test_leaving_at_the_first_question_prints_no_traceback(small_list):
    code = "import alias_em; alias_em.Session('list.csv', quiet=True).question()"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stderr == ""
