"""Reads a rules file: its settings, its sums and its tree."""

import ast
import difflib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from alias_engine.language import format_1
from alias_engine.language.expressions import (
    Expressions,
    MistakeError,
    UnknownFunctionError,
    is_number,
    read_call,
    read_number,
    read_text,
)
from alias_engine.language.rules import (
    DUPLICATE_FROM,
    FORMAT,
    LINK_MODES,
    Condition,
    Leaf,
    LearnedOn,
    Measure,
    Node,
    RuleSet,
    Split,
    Sum,
)
from alias_similarity.errors import AliasError, unknown
from alias_similarity.functions import BUILT_INS
from alias_similarity.kind import Kind, Schema
from alias_similarity.kinds import kind_named
from alias_similarity.kinds.user import own_kinds
from alias_similarity.similarity import ExclusiveWords, Similarity
from alias_similarity.text.parsing import DATE_ORDERS

MOST_CHARACTERS = 200_000
MOST_DEPTH = 120
_MISSPELT_FROM = 0.55  # the likeness to a setting's name at which an unused sum is taken for that setting
_SCHEMA = ("date_order", "treat_as_missing", "treat_as_value", "mixed_alphabets")
_VERDICTS = ("duplicate", "unsure", "distinct")


def parse_rules(text: str, functions: Iterable[Similarity] = (), origin: str = "the rules") -> RuleSet:
    """Parse the text of a rules file. `functions` are the user's own, and `origin` names the text in messages."""
    with _mistakes_as(lambda line: f"{origin}, line {line}"):
        return _Parser(_named(functions)).read(text, origin)


def parse_condition(text: str, rules: RuleSet, functions: Iterable[Similarity] = ()) -> Condition:
    """Parse one condition, which may use the sums of these `rules` and the user's own `functions`."""
    with _mistakes_as(lambda line: f"The condition `{text[:200]}`"):
        return _expressions(rules, functions).condition(_only_expression(text))


def parse_measure(text: str, rules: RuleSet, functions: Iterable[Similarity] = ()) -> Measure:
    """Parse one call of a function, built in or of the user's `functions`, or the name of a sum in these `rules`."""
    with _mistakes_as(lambda line: f"The function `{text[:200]}`"):
        return _expressions(rules, functions).measure(_only_expression(text))


def syntax_of(text: str) -> ast.Module:
    """Python's syntax tree of some rules. Text that is too long, or nests too deeply, is refused."""
    if len(text) > MOST_CHARACTERS:
        raise SyntaxError(f"a rules file may have {MOST_CHARACTERS:,} characters")
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text.removeprefix("\ufeff"))
    _check_depth(module)
    return module


@contextmanager
def _mistakes_as(place: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        line = error.lineno or 1
        raise AliasError(f"{place(line)}: {error.msg[:1].upper()}{error.msg[1:]}.").at_line(line) from None
    except RecursionError, MemoryError, ValueError:
        raise AliasError(f"{place(1)}: This is not text, or it nests too deeply to read.") from None
    except MistakeError as mistake:
        raise mistake.kind(f"{place(mistake.line)}: {mistake}").at_line(mistake.line) from None


def _named(functions: Iterable[Similarity]) -> dict[str, Similarity]:
    return {**BUILT_INS, **{each.name: each for each in functions}}


def _expressions(rules: RuleSet, functions: Iterable[Similarity]) -> Expressions:
    reader = Expressions(_named(functions))
    reader.sums = {each.name: each for each in rules.measures() if isinstance(each, Sum)}
    reader.exclusive_words = rules.exclusive_words
    return reader


def _only_expression(text: str) -> ast.expr:
    match syntax_of(text.strip()).body:
        case [ast.Expr(value=value)]:
            return value
    raise SyntaxError('expected one expression, such as same("zip")')


def _check_depth(module: ast.Module) -> None:
    level: list[ast.AST] = [module]
    for _ in range(MOST_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    for node in level:
        if isinstance(node, ast.expr | ast.stmt):
            raise MistakeError(node, f"Rules may nest {MOST_DEPTH} deep, counting each elif.")


class _Parser(Expressions):
    def read(self, text: str, origin: str) -> RuleSet:
        statements = syntax_of(text).body
        readers: dict[str, Callable[[ast.expr], Any]] = {
            "format": _format,
            "columns": lambda node: self._by_column(node, self._kind),
            "date_order": lambda node: self._by_column(node, lambda order: _choice(order, "date order", DATE_ORDERS)),
            "treat_as_missing": lambda node: self._by_column(node, _texts),
            "treat_as_value": lambda node: self._by_column(node, _texts),
            "mixed_alphabets": lambda node: tuple(map(self.column, _items(node))),
            "exclusive_words": _exclusive_words,
            "learned_on": _learned_on,
            "link": lambda node: _choice(node, "way to link", LINK_MODES),
            "right_columns": lambda node: self._by_column(node, read_text),
            "within": self._within,
            "candidates": self._conditions,
            "always": self._conditions,
            "never": self._conditions,
            "cluster_threshold": _cluster_threshold,
            "rank_by": self._rank_by,
        }
        settings: dict[str, Any] = {}
        tree: list[ast.stmt] = []
        for statement in statements:  # calls need these, wherever they stand
            match statement:
                case ast.Assign(targets=[ast.Name(id="exclusive_words")], value=value):
                    self.exclusive_words = _exclusive_words(value)
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    if name in settings or name in self.sums:
                        raise MistakeError(statement, f"{name} is set twice.")
                    if name in readers:
                        settings[name] = readers[name](value)
                    elif isinstance(value, ast.BinOp | ast.Call) and name != "ALL":
                        self.sums[name] = self.sum(name, value)
                    else:
                        raise MistakeError(statement, unknown("setting", name, readers))
                case _:
                    tree.append(statement)
        if (format := settings.pop("format", None)) is None:
            raise SyntaxError("rules begin with a line such as: format = 1")
        if not tree:
            raise MistakeError(statements[-1], "The tree is missing. Add, for example, if same(...): duplicate() ...")
        schema = Schema(
            settings.pop("columns", {}), **{name: settings.pop(name) for name in _SCHEMA if name in settings}
        )
        settings["has_support"] = format == 1 and bool(format_1.LEARNED_LEAF_COMMENT.search(text))
        settings["own_kinds"] = own_kinds(self.functions.values())
        rules = RuleSet(self._node(tree), schema, origin=origin, column_lines=self.column_lines, **settings)
        # A misspelt `within = same("zip")` reads as a sum, and must not pass for one.
        for statement in statements:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)]) if name in self.sums:
                    alike = difflib.get_close_matches(name.casefold(), readers, cutoff=_MISSPELT_FROM)
                    if alike and self.sums[name] not in rules.measures():
                        raise MistakeError(statement, unknown("setting", name, alike))
        return rules

    def _rank_by(self, node: ast.expr) -> Measure:
        is_sum = isinstance(node, ast.BinOp) or (isinstance(node, ast.Call) and node.keywords)
        return self.sum("rank_by", node) if is_sum else self.measure(node)

    def _node(self, block: list[ast.stmt]) -> Node:
        match block[0]:
            case ast.If(test=test, body=body, orelse=otherwise):
                condition, yes = self.condition(test), self._node(body)
                if not otherwise:
                    raise MistakeError(block[0], "This if needs an else, such as else: distinct().")
                node: Node = Split(condition, yes, self._node(otherwise))
            case ast.Expr(value=value):
                node = _leaf(value)
            case other:
                raise MistakeError(other, "Expected an if, or one of duplicate(), unsure(p) and distinct().")
        if len(block) > 1:
            raise MistakeError(block[1], "The lines above have already decided every pair. Did you mean elif?")
        return node

    def _kind(self, node: ast.expr) -> Kind:
        try:
            return kind_named(read_text(node), own_kinds(self.functions.values()))
        except AliasError as error:
            message = f"{error} If it is your own, pass its file with --functions."
            raise MistakeError(node, message, UnknownFunctionError) from None

    def _conditions(self, node: ast.expr) -> tuple[Condition, ...]:
        return tuple(map(self.condition, _items(node)))

    def _within(self, node: ast.expr) -> Condition | None:
        if len(found := self._conditions(node)) > 1:
            raise MistakeError(node, "within is one condition. Join these with and, or with or.")
        return found[0] if found else None

    def _by_column[T](self, node: ast.expr, read: Callable[[ast.expr], T]) -> dict[str, T]:
        if not isinstance(node, ast.Dict) or None in node.keys:
            raise MistakeError(node, 'Expected a value for each column here, as in {"column": "value"}.')
        return {self.column(key): read(value) for key, value in zip(node.keys, node.values, strict=True) if key}


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]


def _choice(node: ast.expr, what: str, choices: Sequence[str]) -> str:
    if (text := read_text(node)) not in choices:
        raise MistakeError(node, unknown(what, text, choices))
    return text


def _format(node: ast.expr) -> int:
    if (number := read_number(node)) not in range(1, FORMAT + 1):
        raise MistakeError(node, f"These rules have format {number:g}. This alias-em reads up to {FORMAT}; upgrade it.")
    return int(number)


def _texts(node: ast.expr) -> tuple[str, ...]:
    return tuple(map(read_text, _items(node)))


def _exclusive_words(node: ast.expr) -> ExclusiveWords:
    if any(len(_items(group)) < 2 for group in _items(node)):
        raise MistakeError(node, 'Expected groups of two words or more, as in [["black", "blue"], ["east", "west"]].')
    return tuple(map(_texts, _items(node)))


def _learned_on(node: ast.expr) -> LearnedOn:
    def entries(node: ast.expr) -> dict[str, ast.expr]:
        if not isinstance(node, ast.Dict):
            raise KeyError
        return {read_text(key): value for key, value in zip(node.keys, node.values, strict=True) if key}

    def share(node: ast.expr) -> float:
        return min(max(read_number(node), 0), 1)

    try:
        found = entries(node)
        rows, pairs = (max(int(read_number(found[name])), 0) for name in ("rows", "pairs"))
        shares = {name: share(found[name]) for name in ("weak_overlap", "weak", "parted")}
        filled = {name: share(value) for name, value in entries(found["filled"]).items()}
        return LearnedOn(rows, filled, pairs, checksums=tuple(" ".join(_texts(found["checksums"])).split()), **shares)
    except KeyError:
        raise MistakeError(node, "learned_on is not as `learn` wrote it. Restore it from an earlier version.") from None


def _cluster_threshold(node: ast.expr) -> float:
    if not 0 <= (threshold := read_number(node)) < 1:
        raise MistakeError(node, "cluster_threshold is at least 0 and less than 1.")
    return threshold


def _leaf(node: ast.expr) -> Leaf:
    verdict, arguments = read_call(node) or (node.id if isinstance(node, ast.Name) else "", None)
    if verdict not in _VERDICTS:
        raise MistakeError(node, unknown("verdict", verdict, _VERDICTS))
    if arguments is None or len(arguments) > 1 or not all(map(is_number, arguments)):
        raise MistakeError(node, f"Write {verdict}(p), where p is the chance that the pair is a duplicate.")
    given = read_number(arguments[0]) if arguments else None
    name = f"line {node.lineno}"
    if verdict == "duplicate" and DUPLICATE_FROM <= (probability := 1.0 if given is None else given) <= 1:
        return Leaf("duplicate", probability, name)
    if verdict == "distinct" and 0 <= (probability := given or 0.0) < DUPLICATE_FROM:
        return Leaf("distinct", probability, name)
    if verdict == "unsure" and given is not None and 0 <= given <= 1:
        return Leaf("unsure", given, name)
    allowed = {"duplicate": "0.5 to 1", "unsure": "0 to 1", "distinct": "0 to below 0.5"}[verdict]
    raise MistakeError(node, f"{verdict}(p) takes the chance that the pair is a duplicate, from {allowed}.")
