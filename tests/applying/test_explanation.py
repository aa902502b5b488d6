"""`explain` adds up a pair's points and names the rows that joined or parted it. Examples are real pairs."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alias_em
from alias_em.applying.explanation import explain_pair
from alias_em.data.dataset import Dataset
from alias_engine.clustering.identical_rows import answer_for
from alias_engine.execution import run
from alias_engine.io.table import Table
from alias_engine.labels import Labels
from alias_engine.language.parser import parse_rules
from tests.helpers import rule, table
from tests.strategies import dirty_tables, rule_files

A_OR_B = 'same("a") or same("b")'
CHAIN = {"a": ["x", "x", "y"], "b": ["p", "q", "q"]}  # the second row is like both of the others


def explainer(data, text, answers=None, right=None):
    """Explains pairs of one run. Rows are counted from 1, through both lists."""
    rules, dataset = parse_rules(text), Dataset([Table.read(each) for each in (data, right) if each is not None])
    records = dataset.records_for(rules)
    labels = Labels.of_rows(
        {(a - 1, b - 1): said for (a, b), said in (answers or {}).items()}, records.rows.record_of_row
    )
    whole = run(rules, records, labels, brute_force=True)
    return lambda a, b: explain_pair(
        dataset, whole.judge, (a - 1, b - 1), answer_for(whole.judge, labels, a - 1, b - 1), whole
    )


def test_each_columns_points_add_up_to_the_total():
    score = (
        'score = points(edit("name"), same=+6, different=-3, different_at=0.5)'
        ' + points(same("zip"), same=+2, rare=+4, one_in=2) + points(same("dob"), same=+8, different=-4)'
    )
    data = table(name=["smith", "smyth", *"abcd"], zip=["e1", "e1", *"abcd"], dob=["1990-01-01", *[""] * 5])
    why = alias_em.explain(data, 1, 2, rules=rule("score >= 9", score), quiet=True)
    assert str(why).splitlines()[:5] == [
        "The score:",
        "  +2.4  name  smith       smyth  spelt 80% alike",
        "    +4  zip   e1          e1     the same, and fewer than 1 in 2 rows have it",
        "     0  dob   1990-01-01         blank",
        "   6.4  in all, which is under 9",
    ]
    assert sum(why.sums["score"].values()) == pytest.approx(why.tallies[0].total)
    assert (why.steps[0].condition, why.steps[0].scores) == ("score >= 9", {"score": 6.4})


def test_a_chain_is_named_with_its_pairs_and_answers():
    why = explainer(table(**CHAIN), rule('same("a")', "cluster_threshold = 0.3"), {(2, 3): True})(1, 3)
    assert why.through == ("2",)
    assert why.conclusion[1:] == [
        "They end in the same cluster.",
        "They are joined through row 2:",
        "  1 and 2: duplicate by line 4, with probability 1.",
        "  2 and 3: you answered duplicate.",
    ]


def test_a_long_chain_in_a_cluster_of_thousands_is_cut_short():
    rules = rule('difference("n") <= 1', "cluster_threshold = 0")
    why = alias_em.explain(table(n=list(map(str, range(5, 3005)))), 1, 3000, rules=rules, quiet=True)
    assert why.through == tuple(map(str, range(2, 3000)))
    assert why.cause[0] == "They are joined through 2,998 other rows:"
    assert len(why.cause) < 10


@pytest.mark.parametrize(
    ("settings", "answers", "reason"),
    [
        ([], {(1, 3): False}, "You answered that 1 and 3 are distinct."),
        (['never = [same("c") == 0]'], {}, "`never` parts 1 and 3: c is different."),
        (['within = not same("c") == 0'], {}, "`within` parts 1 and 3"),
        (["cluster_threshold = 0.8"], {}, "1 and 3: distinct by line 6, with probability 0."),
    ],
)
def test_what_parts_a_duplicate_pair_is_named(settings, answers, reason):
    why = explainer(table(**CHAIN, c=["u", "", "v"]), rule(A_OR_B, *settings), {(1, 2): True, **answers})(2, 3)
    assert (why.duplicate, why.same_cluster, why.through) == (True, False, ("1",))
    assert why.cause[0] == "Row 2 is in a cluster with 1."
    assert reason in why.cause[-1]


def test_two_rows_alone_cite_no_others():
    why = explainer(table(a=["x", "x"], b="pq"), rule('same("a")', "cluster_threshold = 0.9", leaf="duplicate(0.8)"))(
        1, 2
    )
    assert (why.same_cluster, why.through) == (False, ())
    assert "over 0.9, the `cluster_threshold`" in why.cause[0]


def test_a_link_names_the_rival_and_says_why_it_takes_an_unsure_pair():
    tree = 'if same("a"):\n duplicate(0.9)\nelif edit("a") >= 0.7:\n unsure(0.3)\nelse:\n distinct()\n'
    explain = explainer(table(a=["anna", "anne", "mark"]), f"format = 1\n{tree}", right=table(a=["anna", "marc"]))
    assert explain(2, 4).cause == ("Row right:1 can have one partner, and got row left:1, with probability 0.9.",)
    assert explain(3, 5).same_cluster
    assert "No better pair competes" in explain(3, 5).cause[0]


@settings(max_examples=60)
@given(
    rule_files(),
    dirty_tables(),
    st.dictionaries(st.sampled_from(list(itertools.combinations(range(1, 7), 2))), st.booleans(), max_size=4),
    st.booleans(),
)
def test_every_surprise_has_a_cause_in_the_rows_own_clusters(text, data, answers, is_link):
    pairs = list(itertools.combinations([*range(1, 7), *range(7, len(data) + 1)[-3:]], 2))
    if is_link:
        pairs = [(a, b) for a, b in pairs if a <= 3 < b]
        explain = explainer(data[:3], text, {pair: answers[pair] for pair in answers if pair in pairs}, data[3:])
    else:
        explain = explainer(data, text, answers)
    for why in itertools.starmap(explain, pairs):
        if why.same_cluster != (why.duplicate if why.answer is None else why.answer):
            assert why.cause, str(why)
        assert not {why.left_id, why.right_id} & {*why.through}
        if why.same_cluster:
            assert all(explain(int(why.left_id), int(other)).same_cluster for other in why.through)


def test_each_way_gets_a_pair_that_only_it_takes_in():
    data = table(a=["x", "x", "y", "y", "z", "w"], b=["p", "p", "q", "r", "s", "s"], c=list("abcdef"))
    result = alias_em.apply(data, rules=rule(A_OR_B, 'always = [same("c")]'), quiet=True)
    assert [(each.way, each.left_id, each.right_id) for each in result.examples()] == [
        ("a is the same", "3", "4"),
        ("b is the same", "5", "6"),
        ("c is the same", None, None),
    ]
    assert result.examples()[0].right == {"a": "y", "b": "r", "c": "d"}


def test_the_report_leads_with_the_plain_text_as_text():
    page = alias_em.apply(table(**{"<b>": ["x", "x"]}), rules=rule('same("<b>")'), quiet=True).report()
    assert page.index("Two rows are the same if &lt;b&gt; is the same.") < page.index("<h2>Audit")
