import json
import subprocess
import sys
from pathlib import Path

import pytest

import alias_em
from tests.helpers import read_csv, write_csv


def test_demo(cli):
    shown = cli("demo").stdout
    assert shown.lstrip().startswith("Two rows are the same")
    assert "duplicate(" not in shown
    assert float(shown.rpartition("F1")[2]) > 0.95
    assert len(read_csv("alias-em-demo/deduplicated.csv")) == 2001


def test_learn_apply_evaluate_show_and_explain(cli, people_files):
    learned = cli("learn people.csv --id id --truth truth.csv --labels 50")
    assert learned.stdout == Path("people.alias/rules.txt").read_text() == cli("show").stdout
    assert "dob         date" in learned.stderr
    assert cli("show --plain").stdout in learned.stderr
    assert cli("show --plain").stdout in cli("dedupe people.csv -o out.csv").stderr
    assert not cli("dedupe people.csv -o out.csv -q").stderr
    summary = cli("apply people.csv -o out.csv --pairs pairs.csv").stdout
    assert all(name in summary for name in ("rows", "clusters", "largest cluster", "line "))
    assert json.loads(cli("evaluate out.csv --truth truth.csv --json").stdout)["f1"] > 0.93
    cli("apply people.csv -o brute.csv --pairs brute-pairs.csv --brute-force")
    assert (read_csv("out.csv"), read_csv("pairs.csv")) == (read_csv("brute.csv"), read_csv("brute-pairs.csv"))
    left, right, _, rule = next(row for row in read_csv("pairs.csv") if row[3].startswith("line"))
    assert f"The rules say duplicate: {rule}" in cli("explain people.csv", left, right).stdout


def test_apply_writes_every_row_with_its_cluster(cli, small_list):
    cli("apply list.csv --id id --rules rules.txt -o out.csv --pairs pairs.csv")
    assert read_csv("out.csv") == [
        ["id", "name", "city", "cluster_id", "confidence"],
        ["a", "Anna Smith", "Leeds", "1", "0.9"],
        ["b", "Ana Smith", "Leeds", "1", "0.9"],
        ["c", "Bob Jones", "York", "2", ""],
        ["d", "ANNA SMITH", "York", "3", ""],
    ]
    assert read_csv("pairs.csv") == [["left_id", "right_id", "probability", "rule"], ["a", "b", "0.9", "line 3"]]
    assert not Path("list.alias").exists()


def test_explain_shows_the_scores_on_the_way(cli, small_list):
    shown = cli("explain list.csv 1 4 --rules rules.txt").stdout
    assert "no   name is spelt at least 85% alike and city is the same\n" in shown
    assert "Here name is the same; city is different." in shown
    assert "distinct() at line 5" in shown
    assert "different clusters" in shown


def test_show_says_the_rules_with_a_pair_for_each_way(cli, small_list):
    plain = cli("show --rules rules.txt --plain").stdout
    assert plain == alias_em.Rules.load("rules.txt").plain() + "\n"
    shown = cli("show list.csv --rules rules.txt --id id --examples").stdout
    assert shown.startswith(plain)
    assert "Ana Smith" in shown
    assert "Give DATA" in cli("show --rules rules.txt --examples", status=2).stderr
    assert "cannot go with" in cli("show --rules rules.txt --plain --svg tree.svg", status=2).stderr


def test_evaluate_counts_pairs(cli):
    write_csv("out.csv", "id,cluster_id", "a,1", "b,1", "c,1", "d,2", "e,2")
    write_csv("truth.csv", "id,entity", "d,y", "c,y", "b,x", "a,x")
    figures = json.loads(cli("evaluate out.csv --truth truth.csv --json").stdout)
    assert [figures[name] for name in ("precision", "recall", "f1", "rows_without_truth")] == [1 / 3, 0.5, 0.4, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("apply nowhere.csv --rules rules.txt -o out.csv", "There is no file nowhere.csv"),
        ("apply list.csv -o out.csv", "has no rules yet"),
        ("apply list.csv --rules rules.txt -o list.csv", "would overwrite"),
        ("apply list.csv --rules rules.txt -o out.csv --pairs ./out.csv", "would overwrite"),
        ("dedupe list.csv -o nowhere/out.csv", "no folder nowhere"),
        ("apply list.csv --rules rules.txt -o out.csv --id idd", 'Did you mean "id"'),
        ("apply list.csv --rules rules.txt -o out.csv --id name", "leaves it out"),
        ("learn list.csv --id city", 'the id "Leeds" is repeated, in rows 1 and 2'),
        ("learn list.csv --ignore town", 'no column "town"'),
        ("learn list.csv --within town", '"town"'),
        ("learn list.csv --kind name", "COLUMN=KIND"),
        ("learn list.csv --truth rules.txt", "rules.txt"),
        ("learn list.csv", "pass --truth"),
        ("explain list.csv a z --id id --rules rules.txt", 'no row with the id "z"'),
        ("evaluate list.csv --truth list.csv", "no cluster_id column"),
        ("show", "no project here"),
    ],
)
def test_a_mistake_exits_2_with_a_message(cli, small_list, line, message):
    before = Path("list.csv").read_bytes()
    result = cli(line, status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert Path("list.csv").read_bytes() == before
    assert not Path("out.csv").exists()


def test_piped_answers(cli, people_files):
    result = cli("learn people.csv --id id", keys="yyn\nskip\nu u\nno\nf\n")
    assert "Rules from 3 answers" in result.stderr


def test_one_answer_is_singular_and_a_repeated_pair_is_explained(cli, people_files, capsys):
    said = cli("learn people.csv --id id", keys="y\nf\n").stderr
    assert "Rules from 1 answer are" in said
    assert "answers cover" not in said
    session = alias_em.Session("people.csv")
    [(rows, _)] = session.answers()
    session.correct(rows, False)
    session.finish()
    assert "The 2 answers cover 1 pair," in capsys.readouterr().err
    assert len(alias_em.labels("people.csv")) == 1


def test_a_cell_cannot_drive_the_terminal(cli):
    write_csv("list.csv", "name", "[red]ann \x1b[2Jlee", "[red]ann \x1b[2Jle")
    shown = cli("learn list.csv", keys="y\n").stderr
    assert "[red]ann" in shown
    assert "\x1b" not in shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_one_key_answers_in_a_real_terminal_and_ctrl_c_loses_nothing(people_files):
    import pexpect

    def start():
        return pexpect.spawn(
            sys.executable,
            ["-m", "alias_em", "dedupe", "people.csv", "--id", "id", "-o", "out.csv"],
            encoding="utf-8",
            timeout=240,
        )

    def press(terminal, question, key):
        terminal.expect(f"Question {question} of 100")
        terminal.expect("Prediction: ")
        terminal.expect("inish")
        terminal.waitnoecho()
        terminal.send(key)

    terminal = start()
    for question, key in [(1, "y"), (2, "s"), (2, "n"), (3, "u"), (2, "y"), (3, "\x03")]:
        press(terminal, question, key)
    terminal.expect("answers are saved")
    assert terminal.wait() == 130
    terminal = start()
    press(terminal, 3, "f")
    terminal.expect("largest cluster")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0


def test_importing_the_package_and_its_commands_loads_nothing_heavy():
    code = "import sys, alias_em.cli.main; print({'numba', 'sklearn', 'duckdb', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
