"""The rules drawn in plain words, as SVG. A yes leads right and a no leads down, unless that is too wide."""

import html
import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from alias_em.rules.points_wording import line_words
from alias_em.rules.wording import Kinds, condition_words, leaf_words, measure_words, sentence
from alias_engine.language.printer import format_condition, format_leaf
from alias_engine.language.rules import Leaf, Node, RuleSet, Sum, comparisons, conditions

_BOX, _ACROSS, _DOWN, _MARGIN, _PADDING, _LINE = 190, 34, 22, 8, 9, 15
_CHARACTERS, _NOTE_CHARACTERS = 28, 33  # that fit on a line of a box
_COLUMNS = 4  # that fit on a laptop's screen, or a printed page
_INK, _FAINT, _EDGE = "#1c2430", "#566173", "#a9b2c0"
_COLOURS = {  # fill, border
    "split": ("#ffffff", "#b9c1cd"),
    "duplicate": ("#e2f5e9", "#3f9d68"),
    "unsure": ("#fdf3d9", "#cf9a1d"),
    "distinct": ("#eef0f4", "#98a2b3"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class _Box:
    node: Node
    path: str
    column: int
    row: int
    title: list[str]
    notes: list[str]

    @property
    def height(self) -> int:
        return 2 * _PADDING + _LINE * (len(self.title) + len(self.notes))


def svg(rules: RuleSet, notes: Mapping[str, str] | None = None, pinned: Collection[str] = ()) -> str:
    """A self-contained picture. `notes` and `pinned` name nodes by their paths from the root, such as "yn".

    Without `notes`, each leaf shows its own. The footnotes give the sums, `within`, `always` and `never`.
    """
    placed = _layout(rules.tree, "", 0, 0, max(_COLUMNS, _least_columns(rules.tree)))
    boxes = {each[1]: _worded(*each, notes, rules.schema.kinds) for each in placed}
    tops = [_MARGIN]
    for row in range(placed[-1][3] + 1):
        tops.append(tops[-1] + max(box.height for box in boxes.values() if box.row == row) + _DOWN)
    columns = max(box.column for box in boxes.values()) + 1
    lines = _footnotes(rules, (_CHARACTERS + 4) * max(columns, 3))
    width = _left(max(columns, 3) if lines else columns) - _ACROSS + _MARGIN
    height = tops[-1] - _DOWN + _MARGIN + (_DOWN + _LINE * len(lines) if lines else 0)
    parts = [_edges(box, boxes, tops) for box in boxes.values() if not isinstance(box.node, Leaf)]
    parts += [_box(box, tops[box.row], box.path in pinned) for box in boxes.values()]
    parts += [_text(_MARGIN, tops[-1] + _LINE * place + 8, line, _FAINT) for place, line in enumerate(lines)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="12" aria-label="The rules, as a tree">'
        f'<rect class="paper" width="{width}" height="{height}" fill="#ffffff"/>{"".join(parts)}</svg>'
    )


def _layout(node: Node, path: str, column: int, row: int, columns: int) -> list[tuple[Node, str, int, int]]:
    """Each node with its path, column and row. The last is in the lowest row."""
    placed = [(node, path, column, row)]
    if isinstance(node, Leaf):
        return placed
    branches = [(node.yes, path + "y"), (node.no, path + "n")]
    right, down = branches if column + 1 + _least_columns(node.yes) <= columns else branches[::-1]
    placed += _layout(*right, column + 1, row, columns)
    return placed + _layout(*down, column, placed[-1][3] + 1, columns)


def _least_columns(node: Node) -> int:
    if isinstance(node, Leaf):
        return 1
    narrower, wider = sorted(map(_least_columns, (node.yes, node.no)))
    return max(narrower + 1, wider)


def _worded(node: Node, path: str, column: int, row: int, notes: Mapping[str, str] | None, kinds: Kinds) -> _Box:
    if isinstance(node, Leaf):
        title, own = leaf_words(node) + (f" · {node.probability:.0%}" if 0 < node.probability < 1 else ""), node.note
    else:
        title, own = sentence(condition_words(node.condition, kinds)) + "?", ""
    note = own if notes is None else notes.get(path, "")
    parts = [note.replace("; ", " · ")] if len(note) < _NOTE_CHARACTERS else note.split("; ")
    below = [line for part in parts for line in textwrap.wrap(part, _NOTE_CHARACTERS, max_lines=3)]
    return _Box(node, path, column, row, textwrap.wrap(title, _CHARACTERS, max_lines=8), below)


def _left(column: int) -> int:
    return _MARGIN + column * (_BOX + _ACROSS)


def _edges(box: _Box, boxes: Mapping[str, _Box], tops: list[int]) -> str:
    x, y = _left(box.column), tops[box.row]
    right, lower = sorted((boxes[box.path + turn] for turn in "yn"), key=lambda each: each.row)
    across, down = y + _PADDING + _LINE // 2 + 2, x + 24
    return _edge(right, f"M{x + _BOX} {across}h{_ACROSS}m-6 -4l6 4l-6 4", x + _BOX + 5, across - 6) + _edge(
        lower, f"M{down} {y + box.height}V{tops[lower.row]}m-4 -6l4 6l4 -6", down + 9, y + box.height + 14
    )


def _edge(target: _Box, line: str, x: int, y: int) -> str:
    word, colour = ("yes", "#1f7f4d") if target.path.endswith("y") else ("no", "#a8483f")
    label = _text(x, y, word, colour, 'font-size="10.5" font-weight="600"')
    return f'<path d="{line}" fill="none" stroke="{_EDGE}" stroke-width="1.3"/>{label}'


def _box(box: _Box, top: int, pinned: bool) -> str:
    node, left = box.node, _left(box.column)
    kind, code = (
        (node.verdict, format_leaf(node)) if isinstance(node, Leaf) else ("split", format_condition(node.condition))
    )
    fill, border = _COLOURS[kind]
    weight = 'font-weight="600"' if isinstance(node, Leaf) else ""
    lines = [(line, _INK, weight) for line in box.title] + [(line, _FAINT, 'font-size="10.5"') for line in box.notes]
    texts = [_text(left + _PADDING, top + _PADDING + 11 + _LINE * place, *line) for place, line in enumerate(lines)]
    if pinned:
        texts.append(f'<rect x="{left + _BOX - 56}" y="{top - 7}" width="48" height="14" rx="7" fill="#3554d1"/>')
        texts.append(_text(left + _BOX - 32, top + 3, "pinned", "#ffffff", 'font-size="9.5" text-anchor="middle"'))
    return (
        f'<g class="node {kind}" data-path="{box.path}"><title>{_escaped(code)}</title>'
        f'<rect class="box" x="{left}" y="{top}" width="{_BOX}" height="{box.height}" rx="7" fill="{fill}" '
        f'stroke="{border}"/>{"".join(texts)}</g>'
    )


def _footnotes(rules: RuleSet, width: int) -> list[str]:
    measures = [each.measure for condition in conditions(rules.tree) for each in comparisons(condition)]
    kinds, lines = rules.schema.kinds, []
    for total in dict.fromkeys(each for each in measures if isinstance(each, Sum)):
        lines.append(f"{sentence(measure_words(total))} adds up these points, and a blank gives 0")
        lines += [line_words(term, kinds) for term in total.terms]
    lines += [f"Only among rows where {condition_words(rules.within, kinds)}"] if rules.within else []
    lines += [f"Always duplicates: {condition_words(each, kinds)}" for each in rules.always]
    lines += [f"Never duplicates: {condition_words(each, kinds)}" for each in rules.never]
    return [part for line in lines for part in textwrap.wrap(f"{line}.", width)]


def _text(x: int, y: int, text: str, colour: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {style}>{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", text))
