"""The plain text is short, free of jargon, and says exactly what the engine does."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings

import alias_em
from alias_em.applying.examples import passes
from alias_em.rules.plain import MOST_WORDS, fits, plain_text
from alias_em.rules.ways import TooTangledError, ways_to, ways_to_meet
from alias_em.rules.wording import condition_words, measure_words
from alias_engine.language.parser import parse_rules
from alias_engine.language.rules import leaves
from alias_engine.matching.batch import Batch
from alias_similarity.fields import TRANSFORMS
from alias_similarity.functions import BUILT_INS
from alias_similarity.runtime.arrays import ids
from tests.helpers import SAMPLES, records_of, rule, score
from tests.strategies import dirty_tables, rule_files

JARGON = re.compile(r"cosine|n-?gram|jaro|jaccard|\bbits?\b|[{}]|\bnan\b|\binf\b", re.IGNORECASE)
COLUMNS = 'columns = {"first": "name part", "surname": "name part", "dob": "date", "phone": "phone", "zip": "code"}'
RARE = "rare=+9, one_in=1000"
FULL_POINTS = f"""format = 2
{COLUMNS}
score = (
    points(name_likeness("first"), same=+5, different=-4, different_at=0.3, {RARE})
    + points(edit("surname"), same=+6, different=-3, different_at=0.5, {RARE})
    + points(nearly_same("dob"), same=+8, different=-4)
    + points(edit("phone"), same=+7, different=-1, same_at=0.9, different_at=0.6)
    + points(edit(mailbox("email")), same=+7, different=-2, different_at=0.4)
    + points(word_containment("street"), same=+4, different=-2, same_at=0.8, different_at=0.2)
    + points(same("zip"), same=+3, different=-1, {RARE})
    + points(ngram_cosine(ALL), same=+10, different=-5, same_at=0.8, different_at=0.2)
)
never = [present("dob", "phone") and not same("dob") and not same("phone")]
if score >= 9 and not same_quantities("title") < 1:
    duplicate(0.98)
elif score >= 6:
    if person_match("first", "surname") >= 0.7:
        duplicate(0.8)
    else:
        unsure(0.3)
else:
    distinct()
"""
FULL_TREE = f"""format = 2
{COLUMNS}
if address_match("street") >= 0.8:
    if word_containment("name") >= 0.6:
        duplicate()
    elif rarest_word("name") >= 9.97:
        duplicate()
    else:
        distinct()
elif same("phone"):
    if jaro_winkler("name") >= 0.85 and (days_apart("dob") <= 3 or missing("dob")):
        duplicate()
    else:
        distinct()
elif ngram_cosine("name") >= 0.9:
    if not edit("zip") < 0.8:
        duplicate()
    else:
        distinct()
else:
    distinct()
"""


def said(text, functions=()):
    return " ".join(plain_text(parse_rules(text, functions)).split())


def taken_in(ways, batch):
    return list(sum((passes(way, batch) for way in ways), np.zeros(len(batch.left))) > 0)


@settings(max_examples=150)
@given(rule_files(), dirty_tables())
def test_the_ways_take_in_exactly_the_pairs_that_the_engine_does(text, data):
    rules = parse_rules(text)
    records = records_of(data, rules)
    batch = Batch(
        records, *map(ids, zip(*itertools.combinations_with_replacement(range(len(records)), 2), strict=True))
    )
    words = plain_text(rules)
    assert len(words.split()) <= MOST_WORDS
    assert not JARGON.search(words)
    assert fits(rules) == ("in full" not in words)
    try:
        reached = np.array([leaf.probability for leaf in leaves(rules.tree)])[batch.leaves(rules.tree)]
        assert taken_in(ways_to(rules.tree, lambda leaf: leaf.probability >= 0.5), batch) == list(reached >= 0.5)
        for condition in (*rules.never, *rules.always):
            assert taken_in(ways_to_meet(condition), batch) == list(batch.holds(condition))
    except TooTangledError:
        assert "in full" in words


@pytest.mark.parametrize("name", BUILT_INS)
def test_every_built_in_has_everyday_words_for_any_operator_and_field(name):
    similarity = BUILT_INS[name]
    assert similarity.plain
    fields = ['"a"', "ALL", 'joined("a", "b")', 'across("a", "b")', 'prefix("a", 2)']
    ends = "same_at=1, different_at=4" if similarity.distance else "same_at=0.9, different_at=0"
    for field in [*fields, *(f'{each}("a")' for each in TRANSFORMS)]:
        call = f"{name}({field})"
        for term in (f"points({call}, same=+3, different=-1, {ends}, {RARE})", f"2 * ({call} - 0.5)"):
            assert not JARGON.search(said(rule("total >= 1", f"total = {term}")))
    operators, thresholds = (">=", ">", "<=", "<", "==", "!="), (-1, 0, 0.7, 1, 5000)
    for field, operator, threshold, sign in itertools.product(fields, operators, thresholds, ("", "not ")):
        rules = parse_rules(rule(f"{sign}{name}({field}) {operator} {threshold}"))
        words = [plain_text(rules), condition_words(rules.tree.condition), measure_words(rules.measures()[0])]
        assert not JARGON.search(" ".join(words))


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ('same("phone")', "phone is the same number"),
        ('nearly_same("phone") >= 0.5', "phone is the same number or a digit off"),
        ('nearly_same("dob") < 1', "dob is another day"),
        ('not edit("surname") < 0.8', "surname is spelt at least 80% alike (or blank)"),
        ('edit("surname") >= 0.8 or missing("surname")', "surname is spelt at least 80% alike (or blank)"),
        ('edit("a") >= 0.5 and edit("a") >= 0.6 and edit("a") < 0.9', "a is spelt at least 60% but under 90% alike"),
        ('present("zip") and not same("zip")', "zip is different"),
        ('days_apart("dob") <= 1', "dob is at most 1 day apart"),
        ('rarest_word("a") > 9.97', "a shares a word that fewer than 1 in 1,000 rows have"),
        ('rarity("zip") < 3', "zip is different or more than 1 in 8 rows have it"),
        ('same(house_number("a"))', "house number in a is the same"),
        ('edit("{n} <b>") >= 1', "{n} <b> is the same"),
    ],
)
def test_a_condition_reads_as_a_sentence(condition, words):
    assert said(rule(condition, COLUMNS)).startswith(f"Two rows are the same if {words}.")


def test_an_earlier_condition_is_negated_only_where_that_matters():
    tree = 'format = 1\nif same("a"):\n    {}\nelif same("b"):\n    duplicate()\nelse:\n    distinct()\n'
    assert "if a is the same; or if b is the same." in said(tree.format("duplicate()"))
    assert "if a is different (or blank) and b is the same." in said(tree.format("distinct()"))


def test_what_several_ways_share_is_said_once():
    words = said(rule('same("a") and (same("b") or same("c"))'))
    assert "if a is the same, and also either b is the same; or c is the same." in words
    words = said(rule('same("a") and (same("b") or same("c")) or same("d")'))
    assert "if a is the same, and either b is the same, or c is the same; or if d is the same." in words


def test_full_size_rules_fit():
    for text in (FULL_POINTS, FULL_TREE, FULL_POINTS.replace("format = 2", 'format = 2\nlink = "one-to-one"')):
        assert fits(parse_rules(text)), said(text)


def test_points_read_one_line_a_column():
    lines = (
        f'points(edit("surname"), same=+6, different=-3, different_at=0.5, {RARE})'
        ' + points(nearly_same("phone"), same=+6, different=-4)'
        ' + 7 * (word_cosine("a") - 0.4) - 0.1 * days_apart("dob")'
    )
    assert plain_text(parse_rules(rule("score >= 9", COLUMNS, f"score = {lines}"))).splitlines()[:7] == [
        "Two rows are the same if the score is at least 9.",
        "",
        "The score adds up these points, which slide between levels. A blank gives 0.",
        "  surname: +6 if the same (+9 if fewer than 1 in 1,000 rows have it), down to -3 if spelt under 50% alike",
        "  phone: +6 if the same number, +3 if a digit off, -4 if further apart",
        "  a: +4.2 if it has the same words, down to -2.8 if it shares no words",
        "  dob: 0 if the same day, and -0.1 for each further day",
    ]


def test_the_settings_are_said():
    words = said(rule('same("a")', 'always = [same("b")]', 'never = [same("c") == 0]', 'within = same("d")'))
    assert "always the same if b is the same. They are never the same if c is different." in words
    assert "only if d is the same. Pairs are then gathered in groups." in words
    assert "compared only if b is the same." in said(rule('same("a")', 'candidates = [shared_by("b") <= 30]'))


def test_a_link_says_which_weaker_pairs_count():
    tree = 'if edit("a") >= 0.9:\n duplicate()\nelif edit("a") >= 0.7:\n unsure(0.2)\nelse:\n unsure(0.05)\n'
    words = said(f'format = 1\nlink = "one-to-one"\n{tree}')
    assert "better partner, they are also linked if a is spelt at least 70% alike. Each row gets its best" in words
    assert "70%" not in said(f"format = 1\n{tree}")


def test_a_users_function_goes_by_its_name():
    own = alias_em.similarity(lambda a, b: a == b, name="my_test")
    assert "if my_test of a is at least 1." in said(rule('my_test("a")'), [own])


def test_rules_that_cannot_fit_say_what_is_left_out():
    ways = " or ".join(f'edit("a{each}") >= 0.8' for each in range(30))
    tangle = " and ".join(f'(same("a{each}") or same("b{each}"))' for each in range(20))
    for condition, notice in ((ways, "more ways"), (tangle, "too many cases"), (f'same("{"a " * 300}")', "1 more way")):
        words = said(rule(condition))
        assert notice in words
        assert "`alias-em show`" in words
        assert len(words.split()) <= MOST_WORDS
        assert not fits(parse_rules(rule(condition)))


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("format_*/**/rules*.txt")), ids=lambda path: path.parent.name)
def test_stored_rules_come_out(path):
    words = alias_em.Rules.load(path).plain()
    assert words.startswith("Two rows are the same")
    assert len(words.split()) <= MOST_WORDS
    assert not JARGON.search(words)


@pytest.mark.parametrize(
    ("measure", "values", "low", "high"),
    [
        ("jaro_winkler", ["robertson", "robartson"], 0.9, 0.96),
        ("jaro_winkler", ["robertson", "williams"], 0.35, 0.55),
        ("name_likeness", ["robertson", "robartson"], 0.8, 0.9),
        ("name_likeness", ["william", "bill"], 0.75, 0.75),
        ("person_match", ["william hill", "bill hill"], 0.85, 0.85),
        ("person_match", ["william hill", "w hill"], 0.75, 0.75),
        ("address_match", ["12 elm st", "14 elm st"], 0, 0.2),
    ],
)
def test_the_figures_in_the_notes_are_true(measure, values, low, high):
    assert low <= score(f'{measure}("a")', a=values) <= high


def test_the_rule_that_parts_identical_rows_is_said_as_that():
    text = plain_text(parse_rules(rule('same("name")', "never = [same(ALL) and shared_rarity(ALL) < 12]")))
    assert "Identical rows stay apart if their values are common." in text
    assert "never" not in text
    assert "Identical rows match" not in text
