import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import alias_em
from alias_em.editing import Editor, diff
from alias_em.editing.editor import ConflictError
from alias_em.project.folder import Project
from alias_em.rules.nodes import leaf_paths, walk
from alias_engine.language.rules import Leaf, Split
from tests.helpers import pairs, rule, table

COMMENTED = """# Agreed with finance.
format = 1
never = [
    present("dob") and not same("dob"),  # twins
]
total = 2*edit("name") + same("city")

# The tree.
if edit("name") >= 0.85 or missing("name"):  # typos
    # Most end here.
    if total >= 2.5: duplicate(0.9)  # 3 of 4 answers agree; about 1,200 pairs
    else:  # moved house?
        unsure(0.3)  # ask Sam
else:
    distinct()  # the rest
# The end.
"""
OWN_COMMENTS = [
    "Agreed with",
    "twins",
    "The tree.",
    "typos",
    "Most end",
    "moved house",
    "ask Sam",
    "the rest",
    "The end.",
]
BY_EMAIL = rule('same("email")', 'candidates = [same("email")]')


@pytest.fixture
def draft():
    return alias_em.Rules(COMMENTED).edit()


@pytest.fixture(scope="module")
def learned(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned") / "P"
    alias_em.learn(people[0], id="id", truth=people[1], labels=40, project=folder, quiet=True)
    return folder


@pytest.fixture
def editor(people, learned):
    shutil.copytree(learned, "P")
    return Editor(people[0], project="P")


def relearn(people, **options):
    return alias_em.learn(people[0], truth=people[1], labels=50, project="P", quiet=True, **options)


def matched(data, rules):
    return {
        (each["left_id"], each["right_id"])
        for each in alias_em.apply(data, rules=rules, quiet=True).pairs.to_dict("records")
    }


def test_each_edit_says_what_it_should(draft):
    assert 'if edit("name") >= 0.9 or missing("name"):  # typos' in draft.set_threshold("", 0.9).text
    assert 'if word_cosine("city") >= 0.85 or missing("city"):' in draft.set_function("", 'word_cosine("city")').text
    assert 'if days_apart("dob") <= 30:' in draft.set_function("y", 'days_apart("dob")', 30).text
    assert draft.flip(13).node("yn")[1] == Leaf("duplicate", 1)
    assert draft.flip("yy").node("yy")[1] == Leaf("distinct", 0)
    assert draft.prune("y", duplicate=True).node("y")[1] == Leaf("duplicate", 1)
    assert 'elif same("zip") and total >= 1:  # the rest' in draft.split("n", 'same("zip") and total >= 1').text
    assert 'always = [same("email")]' in draft.always('same("email")').text
    assert draft.remove("never", 'present("dob") and not same("dob")').parsed.never == ()


def test_an_edit_leaves_other_lines_as_written_and_drops_stale_counts(draft):
    edited = draft.set_threshold("y", 2).text
    assert edited.startswith(COMMENTED[: COMMENTED.index("if edit")])
    assert "1,200 pairs" not in edited
    assert "1,200 pairs" in draft.flip("n").text


def test_a_setting_may_come_to_use_a_sum_defined_below_it(draft):
    assert len(draft.never("total < 1").parsed.never) == 2


@given(st.data())
def test_any_run_of_edits_keeps_every_comment(data):
    draft = alias_em.Rules(COMMENTED).edit()
    for _ in range(data.draw(st.integers(1, 5))):
        path, node = data.draw(st.sampled_from(list(walk(draft.parsed.tree))))
        on_leaf = [("flip", path), ("split", path, 'edit("city") >= 0.5')]
        on_split = [("prune", path, True), ("set_threshold", path, 0.7)]
        anywhere = [("pin", path), ("pin", path, False), ("never", 'same("a#b")'), ("always", 'same("zip")')]
        name, *arguments = data.draw(st.sampled_from((on_leaf if isinstance(node, Leaf) else on_split) + anywhere))
        draft = getattr(draft, name)(*arguments)
    assert draft.parsed
    assert [draft.text.count(comment) for comment in OWN_COMMENTS] == [1] * len(OWN_COMMENTS)


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        ("flip", [""], "is a question"),
        ("prune", ["n", True], "is a leaf"),
        ("flip", [2], "no node on line 2"),
        ("set_threshold", ["", float("nan")], "is a number"),
        ("set_threshold", ["", 0.5, 1], "no part 1"),
        ("set_function", ["", 'days_apart("dob")'], "Give a threshold"),
        ("split", ["n", '__import__("os").getcwd()'], "Expected a function"),
        ("never", ['same("a")\nalways = []'], "one expression"),
    ],
)
def test_a_mistaken_edit_is_explained(draft, edit, arguments, message):
    with pytest.raises(alias_em.AliasError, match=message):
        getattr(draft, edit)(*arguments)


def test_the_preview_and_the_diff_count_what_applying_both_shows(people, editor):
    old = editor.rules
    joining = next(path for path in leaf_paths(old.parsed.tree) if old.node(path)[1].probability >= 0.5)
    without_email = rule('edit("surname") >= 0.8', 'columns = {"surname": "name", "zip": "code"}')
    for new in (old.flip(joining), old.always('same("zip")').never('missing("phone")'), alias_em.Rules(without_email)):
        before, after = (matched(people[0].drop(columns="id"), each) for each in (old, new))
        assert before != after
        for change in (editor.preview(new), diff(people[0], old, new, project="P")):
            assert change.exact
            assert (change.before, change.after) == (len(before), len(after))
            assert (change.gained.count, change.lost.count) == (len(after - before), len(before - after))
            for example in change.lost.examples:
                assert (str(example.rows[0] + 1), str(example.rows[1] + 1)) in before - after


def test_the_preview_names_the_answers_that_come_to_disagree(editor):
    change = editor.preview(editor.rules.never('present("surname") or missing("surname")'))
    assert change.after == 0
    assert change.now_disagree
    assert all(pair.answer for pair in change.now_disagree)


def test_a_sampled_preview_is_close(people, editor, monkeypatch):
    monkeypatch.setattr("alias_em.editing.outcome._QUICK_COMPARISONS", 0)
    monkeypatch.setattr("alias_em.editing.outcome.MOST_ROWS", 300)
    new = editor.rules.always('same(prefix("zip", 1))')
    estimate, truth = editor.preview(new), diff(people[0], editor.rules, new, project="P")
    assert not estimate.exact
    assert estimate.gained.count == pytest.approx(truth.gained.count, rel=0.1)


def test_saving_extends_the_candidates(people):
    Project("P").save_rules(alias_em.Rules(rule('same("email") and same("zip")', 'candidates = [same("email")]')))
    editor = Editor(people[0], project="P", id="id")
    draft = editor.rules.split("n", 'same("city")')
    with pytest.raises(alias_em.AliasError, match="cuts off"):
        alias_em.apply(people[0], rules=draft, id="id")
    change = editor.preview(draft)
    assert "city is the same" in change.notes[0]
    assert 'candidates = [same("email"), same("city")]' in editor.save(draft).rules.text
    assert len(alias_em.apply(people[0], project="P", id="id").pairs) == change.after


def test_the_preview_warns_of_an_edit_too_slow_to_run(editor, monkeypatch):
    monkeypatch.setattr("alias_em.rules.reach.MOST_COMPARISONS", 150_000)
    assert editor.preview(editor.rules.always('same("email")')).problem is None
    assert "cannot be run" in editor.preview(editor.rules.always('present("zip")')).problem


def test_the_nodes_hold_every_answer_and_a_histogram_all_their_pairs(editor):
    inspection, rules = editor.inspect(), editor.rules
    support, histogram = inspection.support(), inspection.histogram("", rules.comparison("", 0)[2])
    assert support[""].answers == len({label.key for label in editor.project.labels.all()})
    assert support[""].pairs == support["y"].pairs + support["n"].pairs
    assert sum(histogram.duplicates) + sum(histogram.others) + histogram.missing == support[""].pairs


def test_the_best_suggested_split_repairs_a_pruned_tree(editor):
    pruned = editor.rules.prune("", duplicate=False)
    best = editor.suggest("", pruned)[0]
    change = editor.preview(pruned.split("", best.condition))
    assert change.gained.count + change.lost.count < change.before / 3


def test_no_split_is_suggested_where_nothing_is_in_doubt(editor):
    rules = editor.rules.prune("", duplicate=False).split("", "word_cosine(ALL) >= 0.02")
    assert editor.inspect(rules).support()["n"].pairs > 100
    assert editor.suggest("n", rules) == []


def test_every_version_is_kept_and_can_be_restored(editor):
    first = editor.rules.text
    editor.save(editor.rules.always('same("email")'))
    Path("P/rules.txt").write_text(BY_EMAIL)
    editor.restore(1)
    assert [each.how for each in editor.versions()] == ["learned", "edited", "edited", "restored"]
    assert editor.versions()[2].rules.text == BY_EMAIL
    assert editor.rules.text == first


def test_a_draft_does_not_overwrite_what_was_saved_meanwhile(editor):
    mine = editor.rules.always('same("email")')
    editor.save(editor.rules.always('same("phone")'))
    with pytest.raises(ConflictError):
        editor.save(mine)
    assert 'always = [same("phone")]' in editor.rules.text


def test_learning_again_sets_its_rules_aside_rather_than_undo_an_edit(people, editor):
    edited = editor.save(editor.rules.flip(leaf_paths(editor.rules.parsed.tree)[0])).rules
    assert relearn(people) == edited == alias_em.show("P")
    assert editor.versions()[-1].how == "proposed"
    assert relearn(people, replace_edits=True) != edited
    assert edited in [each.rules for each in editor.versions()]


def test_learning_again_keeps_what_is_pinned_and_the_comments(people, editor):
    text = rule('same("email") and 1 <= score', "# Ours.", 'score = edit("surname") + 0 * same("zip")')
    text = text.replace("duplicate()", "duplicate(0.97)  # our own").replace("distinct()", "distinct()  # pinned?")
    editor.save(editor.draft(text).pin("y"))
    assert relearn(people).text == editor.rules.text
    assert editor.versions()[-1].how == "proposed"  # the branch that is not pinned was written by hand too
    rules = relearn(people, replace_edits=True).edit()
    assert "# Ours.\nscore = edit" in rules.text
    assert 'if same("email") and score >= 1:\n    duplicate(0.97)  # our own  # pinned\n' in rules.text
    assert isinstance(rules.node("n")[1], Split)
    assert alias_em.evaluate(alias_em.apply(people[0], project="P"), people[1]).f1 > 0.9


def test_an_edit_under_a_pin_does_not_stop_learning(people, editor):
    first = leaf_paths(editor.rules.parsed.tree)[0]
    own_key = 'same(suffix("street", 11))'
    pinned = editor.rules.split(first, 'present("dob")').pin(first)
    editor.save(pinned.text.replace("candidates = [", f"candidates = [{own_key},"))
    relearn(people)
    assert editor.versions()[-1].how == "learned"
    assert 'present("dob"):  # pinned' in editor.rules.text
    assert own_key in editor.rules.text


def test_a_never_saved_during_a_session_is_learned_around(people, editor):
    session = alias_em.Session(people[0], project="P", quiet=True)
    assert Project("P").settings.finished
    editor.save(editor.rules.never('missing("dob")'))
    assert 'never = [missing("dob")]' in session.finish().text
    assert session.proposal is None


def test_the_drawing_is_well_formed_and_its_text_stays_text():
    name = "<script>&\x01"
    drawing = alias_em.Rules(rule(f"same({name!r})", leaf="duplicate()  # <b>mine</b>"))._repr_svg_()
    root = ElementTree.fromstring(drawing)
    assert {element.tag.split("}")[1] for element in root.iter()} == {"svg", "rect", "path", "text", "g", "title"}
    assert "<script>&\ufffd is the same" in "".join(root.itertext())
    assert "<b>mine</b>" in "".join(root.itertext())
    assert alias_em.Rules("not rules")._repr_svg_() is None


def test_a_deep_tree_is_drawn_narrow_with_no_box_on_another():
    draft = alias_em.Rules(rule('same("a")')).edit()
    for depth in range(1, 9):
        draft = draft.split("y" * depth, f'same("c{depth}")')
    boxes = ElementTree.fromstring(draft.svg()).findall(".//*[@class='box']")
    assert len({(box.get("x"), box.get("y")) for box in boxes}) == len(boxes) == 19
    assert len({box.get("x") for box in boxes}) == 4


def test_the_commands(cli, small_list):
    Path("loose.txt").write_text(rule('edit("name") >= 0.85'))
    output = cli("diff list.csv rules.txt loose.txt --id id").stdout
    assert "Duplicate pairs: 1 before, 3 after." in output
    assert "ANNA SMITH | York" in output
    assert "no rules file" in cli("diff list.csv rules.txt absent.txt", status=2).stderr
    cli("show --rules rules.txt --svg tree.svg")
    assert "Name is spelt" in Path("tree.svg").read_text()
    cli("show --rules rules.txt --svg list.csv", status=2)
    for name in ("rules.txt", "loose.txt"):
        Project("list.alias").save_rules(alias_em.Rules.load(name))
    assert "Become duplicates: 2" in cli("diff list.csv 1 --id id").stdout
    assert "restored from version 1" in cli("versions --restore 1").stdout
    assert Path("list.alias/rules.txt").read_text() == Path("rules.txt").read_text()
    assert "no version 9" in cli("versions --restore 9", status=2).stderr


def test_two_lists_are_compared_across():
    left, right = table(name=["Anna", "Anne", "Bob"]), table(name=["Anna", "Rob"])
    strict, loose = (rule(f'edit("name") >= {least}', 'link = "one-to-one"') for least in (1, 0.6))
    assert diff(left, strict, loose, right=right).gained.count == len(pairs(left, loose, right)) - 1 == 2


def test_a_whole_condition_can_be_replaced():
    edited = alias_em.Rules(COMMENTED).edit().set_condition("y", 'same("city")')
    assert edited.parse().tree.yes.condition == alias_em.Rules(rule('same("city")')).parse().tree.condition
    assert "Most end here" in edited.text
