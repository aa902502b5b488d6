"""Random rule files, and small dirty tables for them to run on."""

from hypothesis import strategies as st

from alias_similarity.functions import BUILT_INS
from tests.helpers import table

KINDS = """columns = {
    "name": "name", "text": "long text", "code": "code", "n": "number", "day": "date", "place": "coordinates",
}"""
_NEWER_KINDS = KINDS.replace('"name": "name"', '"name": "person"').replace("long text", "organisation")
_kinds = st.sampled_from([KINDS, _NEWER_KINDS])
_WORDS = [
    "анна",
    "ltd",
    "gmbh",
    "ann",
    "anna",
    "nan",
    "bob",
    "robert",
    "zoë",
    "北京",
    "a",
    "ab12",
    "007",
    "lane",
    "lanes",
    "x" * 70,
]
_CELLS = {
    "name": st.one_of(st.sampled_from(_WORDS), st.text("abné ", max_size=7)),
    "text": st.lists(st.sampled_from(_WORDS), max_size=5).map(" ".join),
    "code": st.text("12-.@", max_size=6),
    "n": st.sampled_from(["0", "0.1", "0.3", "1", "1.0", "2", "-1", "10", "1e3", "4", "5", "99999999999999999", "x"]),
    "day": st.sampled_from(["2020-01-01", "2020-01-02", "2020-02-01", "1 Jan 2020", "31/12/2019", "soon"]),
    "place": st.sampled_from(
        ["0.0, 179.99", "0.0, -179.99", "90.0, 0.0", "89.99, 120.0", "51.5, 0.0", "51.501, 0.001"]
    ),
}
_TEXT = ['"name"', '"text"', '"code"', "ALL", 'joined("name", "code")', 'across("name", "text")', 'prefix("name", 2)']
_RATIOS = [name for name, each in BUILT_INS.items() if each.ratio]
_FRACTIONS = [0, 0.25, 0.5, 0.6, 0.666666667, 0.7, 0.75, 0.8, 0.85, 0.9, 1]
_THRESHOLDS = [0, 0.5, 0.8, 1, 2, 5]
_WEIGHTED = '2 * edit("name") + 1.5 * (word_jaccard("text") - 0.2) - 0.1 * same("n")'
_POINTS = (
    'points(edit("name"), same=+2, different=-1, different_at=0.3, rare=+3, one_in=4)'
    ' + points(word_jaccard("text"), same=+1, same_at=0.7)'
    ' + points(days_apart("day"), same=+1, different=-1, same_at=0, different_at=40)'
)


def _is_filled(text):
    return text.strip(" -.@") not in ("", "x", "soon")


def _format(pattern, *choices):
    return st.builds(
        pattern.format, *(each if isinstance(each, st.SearchStrategy) else st.sampled_from(each) for each in choices)
    )


_ALIKE, _CLOSE = [">=", ">=", ">=", ">", "<", "<=", "==", "!="], ["<=", "<=", "<=", "<", ">", ">=", "=="]
comparisons = st.one_of(
    _format("{}({}) {} {}", _RATIOS, _TEXT, _ALIKE, _FRACTIONS),
    _format("{}({}) >= {}", _RATIOS, _TEXT, _FRACTIONS),
    _format('nearly_same("day") >= {}', _FRACTIONS),
    _format("{}({})", ["same", "same", "missing", "present", "nickname"], _TEXT),
    _format("{}({}, {})", ["same", "missing", "any_same"], ['"name"', '"day"', 'soundex("name")'], ['"n"', '"code"']),
    _format(
        "{} {} {}",
        ['rarity("name")', 'rarity("n", "day")', "evidence(ALL)", "rare_words(ALL, 3)", "total"],
        _ALIKE,
        [0, 1, 2],
    ),
    _format(
        "{} {} {}",
        [
            'difference("n")',
            'relative_difference("n")',
            'days_apart("day")',
            'shared_by("name")',
            'shared_by("n", "day")',
            'km_apart("place")',
        ],
        _CLOSE,
        [-1, 0, 0.2, 1, 3, 31],
    ),
)
conditions = st.recursive(
    comparisons,
    lambda inner: st.one_of(_format("not ({})", inner), _format("({}) {} ({})", inner, ["and", "and", "or"], inner)),
    max_leaves=4,
)
_LEAVES = st.sampled_from(
    ["duplicate()", "duplicate(0.9)", "unsure(0.5)", "unsure(0.3)", "distinct()", "distinct(0.2)"]
)


@st.composite
def _tree(draw, indent=""):
    if indent and (len(indent) > 8 or draw(st.booleans())):
        return f"{indent}{draw(_LEAVES)}"
    deeper = indent + "    "
    # A tree whose last else is a duplicate has no index, and would test nothing.
    otherwise = draw(st.one_of(st.just(f"{deeper}distinct()"), _tree(deeper)))
    return f"{indent}if {draw(conditions)}:\n{draw(_tree(deeper))}\n{indent}else:\n{otherwise}"


@st.composite
def rule_files(draw):
    lines = ["format = 1", draw(_kinds), f"total = {draw(st.sampled_from([_WEIGHTED, _POINTS]))}"]
    for name in ("candidates", "always", "never", "within"):
        if draw(st.integers(0, 3)) == 3:
            lines.append(
                f"{name} = [{', '.join(draw(st.lists(conditions, min_size=1, max_size=1 if name == 'within' else 3)))}]"
            )
    return "\n".join([*lines, draw(_tree()), ""])


@st.composite
def negated(draw, name):
    """Rules whose duplicates lie where a comparison by this built-in is false."""
    several = ['"name", "code"', '"day", "n"'] * (BUILT_INS[name].arity != "one")
    fields = draw(st.sampled_from([*_TEXT, '"n"', '"day"', '"place"', *several]))
    operator, threshold = draw(st.sampled_from(["<", "<=", ">", ">=", "!=", "=="])), draw(st.sampled_from(_THRESHOLDS))
    test, other = (
        f"{name}({fields}) {operator} {threshold}",
        draw(st.sampled_from(['edit("name") >= 0.6', "same(ALL)"])),
    )
    tree = draw(
        st.sampled_from(
            [
                f"if not {test}:\n    duplicate()\nelse:\n    distinct()",
                f"if {test}:\n    distinct()\nelse:\n    duplicate()",
                f"if {test}:\n    distinct()\nelif {other}:\n    duplicate()\nelse:\n    distinct()",
                f"candidates = [not {test}]\nduplicate()",
                f"within = not {test}\nduplicate()",
            ]
        )
    )
    return "\n".join(["format = 1", draw(_kinds), tree, ""])


@st.composite
def dirty_tables(draw):
    """Half have no blanks: only there does the planner take a false comparison for its opposite."""
    blanks = draw(st.booleans())
    row = st.fixed_dictionaries(
        {
            name: st.one_of(cells, cells, cells, st.just("")) if blanks else cells.filter(_is_filled)
            for name, cells in _CELLS.items()
        }
    )
    rows = draw(st.lists(row, min_size=6, max_size=18))
    rows += draw(st.lists(st.sampled_from(rows), max_size=3))
    return table(**{name: [each[name] for each in rows] for name in _CELLS})
