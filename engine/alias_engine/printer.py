"""Writes rules as the text that the parser reads."""

from collections.abc import Iterable, Mapping

import numpy as np

from alias_engine.rules import FORMAT, And, Comparison, Condition, Leaf, Measure, Node, Not, Rules, Sum, Term
from alias_similarity.fields import quoted

WIDTH = 100
INDENT = "    "


def format_rules(rules: Rules) -> str:
    schema = rules.schema
    missing = {name: f"[{', '.join(map(quoted, texts))}]" for name, texts in schema.treat_as_missing.items()}
    settings = [
        f"format = {FORMAT}",
        rules.link and f"link = {quoted(rules.link)}",
        _by_column("columns", {name: quoted(kind) for name, kind in schema.kinds.items()}),
        _by_column("right_columns", {name: quoted(other) for name, other in rules.right_columns.items()}),
        _by_column("date_order", {name: quoted(order) for name, order in schema.date_order.items()}),
        _by_column("treat_as_missing", missing),
        *map(
            _sum, dict.fromkeys(each for each in rules.measures() if isinstance(each, Sum) and each.name != "rank_by")
        ),
        rules.within and f"within = {format_condition(rules.within)}",
        None
        if rules.candidates is None
        else _bracketed("candidates = [", map(format_condition, rules.candidates), "]"),
        _bracketed("always = [", map(format_condition, rules.always), "]") if rules.always else None,
        _bracketed("never = [", map(format_condition, rules.never), "]") if rules.never else None,
        None if rules.link else f"cluster_threshold = {format_number(rules.cluster_threshold)}",
        rules.rank_by and _rank_by(rules.rank_by),
    ]
    return "\n".join([*(line for line in settings if isinstance(line, str)), "", *_node(rules.tree, ""), ""])


def format_number(number: float) -> str:
    """The shortest decimal that reads back as the same number."""
    return np.format_float_positional(number + 0.0, trim="-")


def format_measure(measure: Measure) -> str:
    return measure.name if isinstance(measure, Sum) else str(measure)


def format_condition(condition: Condition) -> str:
    if isinstance(condition, Comparison):
        measure = condition.measure
        if condition == Comparison(measure) and not isinstance(measure, Sum) and measure.similarity.yes_no:
            return str(measure)
        return f"{format_measure(measure)} {condition.operator} {format_number(condition.threshold)}"
    if isinstance(condition, Not):
        return f"not {_operand(condition.condition)}"
    return (" and " if isinstance(condition, And) else " or ").join(map(_operand, condition.parts))


def format_leaf(leaf: Leaf) -> str:
    certain = (leaf.verdict, leaf.probability) in (("duplicate", 1), ("distinct", 0))
    return f"{leaf.verdict}({'' if certain else format_number(leaf.probability)})"


def format_term(term: Term) -> str:
    centre = f" {'-' if term.centre > 0 else '+'} {format_number(abs(term.centre))}"
    factor = f"({term.call}{centre})" if term.centre else str(term.call)
    return f"{'-' if term.weight < 0 else '+'} {format_number(abs(term.weight))} * {factor}"


def _operand(condition: Condition) -> str:
    text = format_condition(condition)
    return text if isinstance(condition, Comparison | Not) else f"({text})"


def _sum(total: Sum) -> str:
    lines = [format_term(term) for term in total.terms]
    return "\n".join([f"{total.name} = (", *(INDENT + line for line in [lines[0].removeprefix("+ "), *lines[1:]]), ")"])


def _rank_by(measure: Measure) -> str:
    return (
        _sum(measure)
        if format_measure(measure) == "rank_by" and isinstance(measure, Sum)
        else f"rank_by = {format_measure(measure)}"
    )


def _by_column(setting: str, values: Mapping[str, str]) -> str | None:
    entries = [f"{quoted(name)}: {value}" for name, value in values.items()]
    return _bracketed(f"{setting} = {{", entries, "}", pack=True) if entries else None


def _bracketed(opening: str, entries: Iterable[str], closing: str, pack: bool = False) -> str:
    entries = list(entries)
    if len(line := f"{opening}{', '.join(entries)}{closing}") <= WIDTH:
        return line
    lines: list[str] = []
    for entry in entries:
        if pack and lines and len(lines[-1]) + len(entry) + 2 <= WIDTH:
            lines[-1] += f" {entry},"
        else:
            lines.append(f"{INDENT}{entry},")
    return "\n".join([opening, *lines, closing])


def _node(node: Node, indent: str) -> list[str]:
    if isinstance(node, Leaf):
        return [f"{indent}{format_leaf(node)}{f'  # {node.note}' if node.note else ''}"]
    lines, keyword = [], "if"
    while not isinstance(node, Leaf):
        lines += [f"{indent}{keyword} {format_condition(node.condition)}:", *_node(node.yes, indent + INDENT)]
        node, keyword = node.no, "elif"
    return [*lines, f"{indent}else:", *_node(node, indent + INDENT)]
