"""Writes rules as the text that the parser reads."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from alias_engine.language.rules import (
    And,
    Comparison,
    Condition,
    Leaf,
    LearnedOn,
    Measure,
    Node,
    Not,
    Points,
    RuleSet,
    Sum,
    Term,
)
from alias_similarity.fields import quoted
from alias_similarity.similarity import ExclusiveWords

WIDTH = 100
INDENT = "    "
ABOVE_RECORD = ("", "# What these rules were learned on. They stop on a list that differs too much.")


@dataclass(frozen=True)
class Remarks:
    """The comments on one node of the tree, each with its #."""

    above: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()


def format_rules(rules: RuleSet) -> str:
    settings = format_settings(rules)
    record = [*ABOVE_RECORD, settings.pop("learned_on")] if rules.learned_on else []
    return "\n".join([*settings.values(), "", format_tree(rules.tree), *record, ""])


def format_settings(rules: RuleSet) -> dict[str, str]:
    """The text of each statement but the tree, by the name that it sets."""
    schema, candidates = rules.schema, rules.candidates
    missing, real = (
        {name: f"[{', '.join(map(quoted, texts))}]" for name, texts in each.items()}
        for each in (schema.treat_as_missing, schema.treat_as_value)
    )
    right_columns = {name: quoted(other) for name, other in rules.right_columns.items()}
    mixed = list(map(quoted, schema.mixed_alphabets))
    settings = {
        "format": f"format = {rules.format}",
        "link": rules.link and f"link = {quoted(rules.link)}",
        "columns": _by_column("columns", {name: quoted(kind.name) for name, kind in schema.kinds.items()}),
        "right_columns": _by_column("right_columns", right_columns),
        "date_order": _by_column("date_order", {name: quoted(order) for name, order in schema.date_order.items()}),
        "treat_as_missing": _by_column("treat_as_missing", missing),
        "treat_as_value": _by_column("treat_as_value", real),
        "mixed_alphabets": _bracketed("mixed_alphabets = [", mixed, "]", pack=True) if mixed else None,
        "exclusive_words": format_exclusive_words(rules.exclusive_words) if rules.exclusive_words else None,
        **{each.name: _sum(each) for each in rules.measures() if isinstance(each, Sum) and each.name != "rank_by"},
        "within": rules.within and f"within = {format_condition(rules.within)}",
        "candidates": None if candidates is None else _listed("candidates", candidates),
        "always": _listed("always", rules.always) if rules.always else None,
        "never": _listed("never", rules.never) if rules.never else None,
        "cluster_threshold": None if rules.link else f"cluster_threshold = {format_number(rules.cluster_threshold)}",
        "rank_by": rules.rank_by and _rank_by(rules.rank_by),
        "learned_on": rules.learned_on and _learned_on(rules.learned_on),
    }
    return {name: text for name, text in settings.items() if isinstance(text, str)}


def format_exclusive_words(groups: ExclusiveWords) -> str:
    entries = (_bracketed("[", map(quoted, words), "]", pack=True).replace("\n", f"\n{INDENT}") for words in groups)
    return _bracketed("exclusive_words = [", entries, "]")


def format_tree(tree: Node, remarks: Mapping[str, Remarks] | None = None) -> str:
    """The text of a tree. `remarks` has each node's comments by its path, such as "yn" for a yes and then a no."""
    return "\n".join(_node(tree, "", "", remarks or {}))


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


def format_signed(number: float) -> str:
    """A number with its sign, unless it is 0."""
    return f"{'+' * (number > 0)}{format_number(number)}"


def format_term(term: Term | Points) -> str:
    if isinstance(term, Points):
        return f"+ points({', '.join(_arguments(term))})"
    centre = f" {'-' if term.centre > 0 else '+'} {format_number(abs(term.centre))}"
    factor = f"({term.call}{centre})" if term.centre else str(term.call)
    return f"{'-' if term.weight < 0 else '+'} {format_number(abs(term.weight))} * {factor}"


def _arguments(line: Points) -> list[str]:
    bounded = line.call.similarity.ratio or line.call.similarity.yes_no
    return [
        str(line.call),
        f"same={format_signed(line.same)}",
        f"different={format_signed(line.different)}",
        *([] if bounded and line.same_at == 1 else [f"same_at={format_number(line.same_at)}"]),
        *([] if bounded and line.different_at == 0 else [f"different_at={format_number(line.different_at)}"]),
        *([] if line.rare is None else [f"rare={format_signed(line.rare)}", f"one_in={line.one_in}"]),
    ]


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


def _learned_on(record: LearnedOn) -> str:
    numbers = {name: value for name, value in vars(record).items() if isinstance(value, int | float)}
    filled = [f"{quoted(name)}: {format_number(share)}" for name, share in record.filled.items()]
    sums = [f'"{line}"' for line in textwrap.wrap(" ".join(record.checksums), WIDTH - 20)]
    lines = [
        ", ".join(f'"{name}": {format_number(value)}' for name, value in numbers.items()),
        _bracketed('"filled": {', filled, "}", pack=True),
        _bracketed('"checksums": [', sums, "]"),
    ]
    return "\n".join(["learned_on = {", *(textwrap.indent(f"{line},", INDENT) for line in lines), "}"])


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


def _listed(setting: str, conditions: Iterable[Condition]) -> str:
    return _bracketed(f"{setting} = [", map(format_condition, conditions), "]")


def _node(node: Node, path: str, indent: str, remarks: Mapping[str, Remarks]) -> list[str]:
    def remarked(*parts: str) -> list[str]:
        own = remarks.get(path, Remarks())
        return [indent + line for line in (*own.above, "  ".join([*parts, *own.beside]))]

    if isinstance(node, Leaf):
        return remarked(format_leaf(node), *([f"# {node.note}"] if node.note else []))
    lines, keyword = [], "if"
    while not isinstance(node, Leaf):
        lines += remarked(f"{keyword} {format_condition(node.condition)}:")
        lines += _node(node.yes, path + "y", indent + INDENT, remarks)
        node, path, keyword = node.no, path + "n", "elif"
    return [*lines, f"{indent}else:", *_node(node, path, indent + INDENT, remarks)]
