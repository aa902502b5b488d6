import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_engine.language.checksums import is_unedited, learned_leaves
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_rules
from tests.helpers import clusters, rule, table
from tests.strategies import rule_files

EVERYTHING = """format = 1
columns = {"first name": "name", "dob": "date", "tax \\"id\\"": "code", "zip": "code"}
date_order = {"dob": "day-first"}
treat_as_missing = {"zip": ["00000", "n/a"]}
score = (
    2.5 * (edit("first name") - 0.5)
    - 0.01 * days_apart("dob")
)
within = same(prefix("zip", 1))
candidates = [same("dob", "zip"), same("zip") and rare_words(ALL, 3) >= 1]
always = [same("tax \\"id\\"")]
never = [present("dob") and not same("dob")]
cluster_threshold = 0.3
rank_by = score

if jaro_winkler("first name") >= 0.88:
    if edit("dob") >= 0.8 or missing("dob"):
        duplicate(0.99)
    else:
        unsure(0.3)
elif score > 1 and (same(soundex("first name")) or not word_cosine(ALL) < 0.6):
    duplicate()
else:
    distinct()
"""


def test_every_part_of_the_language_is_written_as_it_was_read():
    assert format_rules(parse_rules(EVERYTHING)) == EVERYTHING


@given(rule_files())
def test_printed_rules_read_back_the_same(text):
    rules = parse_rules(text)
    assert parse_rules(format_rules(rules)) == rules


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (rule('jaro_winkle("name") >= 0.9'), 2, 'Did you mean "jaro_winkler"?'),
        (rule('edit("nmae") >= 0.9', "", "# a comment"), 4, 'Did you mean "name"?'),
        (rule('same("name")', leaf="duplicat()"), 3, 'Did you mean "duplicate"?'),
        (rule('same("name")', 'candidate = [same("name")]'), 2, 'Did you mean "candidates"?'),
        (rule('same("name")', 'whithin = same("name")'), 2, 'Did you mean "within"?'),
        (rule('same("name")', 'columns = {"name": "nmae"}'), 2, 'Did you mean "name"?'),
        (rule("scor >= 1", 'score = 2 * edit("name")'), 3, 'Did you mean "score"?'),
        (rule("same(name)"), 2, 'Did you mean "name"'),
        (rule('edit("name")'), 2, "Compare it with a number"),
        (rule('edit("name", "name") > 0'), 2, "joined"),
        (rule('same("name")', leaf="duplicate(0.2)"), 3, "0.5 to 1"),
        (rule('same("name")', leaf="unsure()"), 3, "0 to 1"),
        (rule("total > 1", "total = " + " + ".join(['same("name")'] * 9)), 2, "may have 8"),
        (rule("t > 1", 't = points(edit("name"), 6, -3)'), 2, "same=+6, different=-3"),
        (rule("t > 1", 't = points(edit("name"), sane=6)'), 2, 'Did you mean "same"?'),
        (rule("t > 1", 't = points(edit("name"), same=6, same=5)'), 2, "set twice"),
        (rule("t > 1", 't = points(edit("name"), same=0.25)'), 2, "one decimal"),
        (rule("t > 1", 't = points(edit("name"), same=6, different_at=1)'), 2, "same_at must be above"),
        (rule("t > 1", 't = points(days_apart("name"), same=6)'), 2, "need same_at and different_at"),
        (rule("t > 1", 't = points(edit("name"), same=6, rare=9)'), 2, "together with one_in"),
        (rule("t > 1", 't = same("name") - points(edit("name"), same=6)'), 2, "Add points with +"),
        (rule('points(edit("name"), same=6) > 1'), 2, "in a sum above the tree"),
        (rule('edit("name") => 1'), 2, "syntax"),
        ('format = 1\nif same("name"):\n    duplicate()\n', 2, "needs an else"),
        ("format = 1\ndistinct()\nduplicate()\n", 3, "already decided"),
        ("format = 3\ndistinct()\n", 1, "upgrade"),
        ("distinct()\n", 1, "format = 1"),
        (rule("not " * 500 + 'same("name")'), 2, "nest"),
    ],
)
def test_a_mistake_gets_its_line_and_a_hint(text, line, message):
    with pytest.raises(alias_em.AliasError, match=f"line {line}: .*{re.escape(message)}"):
        clusters(table(name=["a", "b"]), text)


@pytest.mark.parametrize("code", ['open("ran", "w")', '__import__("pathlib").Path("ran").touch()'])
def test_rules_are_never_executed(code):
    for text in (rule(code), rule('same("a")', f"x = {code}"), rule('same("a")', code), rule(f"same({code})")):
        with pytest.raises(alias_em.AliasError, match=r"line \d"):
            parse_rules(text)
    assert not Path("ran").exists()


@settings(max_examples=500)
@given(st.data())
def test_damaged_rules_are_accepted_or_refused_with_a_line(data):
    pieces = re.findall(r'"[^"]*"|\w+|\s+|.', EVERYTHING)
    for _ in range(data.draw(st.integers(1, 3))):
        replacement = st.sampled_from([*pieces, "", "1e999", "None", "*", "\0", "lambda", "-", "9" * 400])
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(replacement)
    try:
        assert format_rules(parse_rules("".join(pieces))).startswith("format = 1")
    except alias_em.AliasError as error:
        assert re.match(r"the rules, line \d+: ", str(error))


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ('edit("x") >= 0.5', False),
        ('edit("x") < 0.5', False),
        ('edit("x") != 0.5', False),
        ('not edit("x") >= 0.5', True),
        ('not edit("x") < 0.5', True),
        ('same("x")', False),
        ('not same("x")', True),
        ('missing("x")', True),
        ('present("x")', False),
    ],
)
@pytest.mark.parametrize("values", [["a", ""], ["", None]])
def test_the_truth_table_for_a_missing_value(condition, holds, values):
    assert clusters(table(x=values, y=["p", "q"]), rule(condition)) == [1, 1 if holds else 2]


def test_only_format_1_is_known_as_learned_by_its_comments():
    tests = Path(__file__).parents[1]
    first, second = ((tests / name / "rules.txt").read_text() for name in ("format_1/project", "format_2/rules"))
    assert parse_rules(first).is_learned
    assert not parse_rules(re.sub("#.*", "", first)).is_learned
    assert parse_rules(re.sub("#.*", "", second)).is_learned
    assert not parse_rules(second.partition("learned_on =")[0]).is_learned


def test_the_printer_still_gives_the_text_that_stored_checksums_were_taken_of():
    text = (Path(__file__).parents[1] / "format_2/rules/rules.txt").read_text()
    rules = parse_rules(re.sub("treat_as_value =.*", "", text))  # that line was added after learning
    assert is_unedited(rules)
    assert [leaf.verdict for leaf in learned_leaves(rules)] == ["duplicate"]
