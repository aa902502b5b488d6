"""Reads the expressions of the rules language out of Python's syntax tree. Nothing is executed."""

import ast
import math
from collections.abc import Mapping

from alias_engine.language.rules import (
    MOST_TERMS,
    And,
    Comparison,
    Condition,
    Measure,
    Not,
    Operator,
    Or,
    Points,
    Sum,
    Term,
)
from alias_similarity.errors import AliasError, unknown
from alias_similarity.fields import ALL, SLICES, TRANSFORMS, Across, Column, Derived, Field, Joined
from alias_similarity.similarity import Call, ExclusiveWords, Similarity

MOST_OPTION = 1000
_POINTS_OPTIONS = ("same", "different", "same_at", "different_at", "rare", "one_in")
_POINTS_EXAMPLE = 'points(edit("surname"), same=+6, different=-3)'
_OPERATORS: dict[type, tuple[Operator, Operator]] = {  # as written, and with its sides swapped
    ast.GtE: (">=", "<="),
    ast.Gt: (">", "<"),
    ast.LtE: ("<=", ">="),
    ast.Lt: ("<", ">"),
    ast.Eq: ("==", "=="),
    ast.NotEq: ("!=", "!="),
}


class UnknownFunctionError(AliasError):
    """The rules call a function that is neither built in nor among the user's own."""


class MistakeError(Exception):
    """A mistake at one line of the rules. The parser adds the file's name, and raises an error of its `kind`."""

    def __init__(self, node: ast.expr | ast.stmt, message: str, kind: type[AliasError] = AliasError) -> None:
        super().__init__(message)
        self.line, self.kind = node.lineno, kind


def _field_functions() -> list[str]:
    return ["joined", "across", *SLICES, *TRANSFORMS]


def is_number(node: ast.expr) -> bool:
    inner = node.operand if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd) else node
    return isinstance(inner, ast.Constant) and type(inner.value) in (int, float)


def read_number(node: ast.expr) -> float:
    if not is_number(node) or not abs(value := ast.literal_eval(node)) < 1e300 or math.isnan(value):
        raise MistakeError(node, "Expected a number here.")
    return float(value)


def read_text(node: ast.expr) -> str:
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        raise MistakeError(node, 'Expected text in quotes here, as in "surname".')
    return node.value.encode(errors="replace").decode()


def read_call(node: ast.expr) -> tuple[str, list[ast.expr]] | None:
    """The name and arguments of `name(...)`, or None for any other expression."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return None
    if node.keywords:
        raise MistakeError(node, f"Give {node.func.id} its arguments in order, without names.")
    return node.func.id, node.args


class Expressions:
    """Turns syntax nodes into conditions, measures and fields, noting each sum and where each column first appears.

    `functions` are the similarity functions that may be called, by name.
    """

    def __init__(self, functions: Mapping[str, Similarity]) -> None:
        self.functions = functions
        self.sums: dict[str, Sum] = {}
        self.exclusive_words: ExclusiveWords = ()
        self.column_lines: dict[str, int] = {}

    def condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(op=operator, values=values):
                return (And if isinstance(operator, ast.And) else Or)(tuple(map(self.condition, values)))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Not(self.condition(operand))
            case ast.Compare(left=first, ops=operators, comparators=rest):
                parts = tuple(map(self._comparison, [first, *rest], operators, rest, strict=False))
                return parts[0] if len(parts) == 1 else And(parts)
        measure = self.measure(node)
        if isinstance(measure, Sum) or not measure.similarity.stands_alone:
            written = measure.name if isinstance(measure, Sum) else str(measure)
            example = "<= 1" if isinstance(measure, Call) and measure.similarity.distance else ">= 0.8"
            raise MistakeError(node, f"{written} is a score. Compare it with a number, as in {written} {example}.")
        return Comparison(measure)

    def measure(self, node: ast.expr) -> Measure:
        if not isinstance(node, ast.Name):
            return self._call(node)
        if node.id not in self.sums:
            raise MistakeError(node, unknown("sum named", node.id, self.sums) + " Define a sum above its first use.")
        return self.sums[node.id]

    def sum(self, name: str, node: ast.expr) -> Sum:
        terms = self._terms(node, 1)
        if len(terms) > MOST_TERMS:
            raise MistakeError(node, f"{name} has {len(terms)} terms. A sum may have {MOST_TERMS}.")
        return Sum(name, tuple(terms))

    def column(self, node: ast.expr) -> str:
        name = read_text(node)
        self.column_lines.setdefault(name, node.lineno)
        return name

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Comparison:
        if type(operator) not in _OPERATORS:
            raise MistakeError(left, "Compare with >=, >, <=, <, == or !=.")
        written, swapped = _OPERATORS[type(operator)]
        if is_number(left):
            return Comparison(self.measure(right), swapped, read_number(left))
        return Comparison(self.measure(left), written, read_number(right))

    def _terms(self, node: ast.expr, sign: int) -> list[Term | Points]:
        match node:
            case ast.Call(func=ast.Name(id="points")) if node.keywords or "points" not in self.functions:
                if sign < 0:
                    raise MistakeError(node, "Add points with +. To take some away, write different=-3.")
                return [self._points(node)]
            case ast.BinOp(left=left, op=ast.Add() | ast.Sub() as operator, right=right):
                return self._terms(left, sign) + self._terms(right, -sign if isinstance(operator, ast.Sub) else sign)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._terms(operand, -sign)
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                weight, factor = (left, right) if is_number(left) else (right, left)
                if isinstance(factor, ast.BinOp) and isinstance(factor.op, ast.Sub | ast.Add):
                    centre = read_number(factor.right) * (1 if isinstance(factor.op, ast.Sub) else -1)
                    return [Term(sign * read_number(weight), self._call(factor.left), centre)]
                return [Term(sign * read_number(weight), self._call(factor))]
        return [Term(sign, self._call(node))]

    def _points(self, node: ast.Call) -> Points:
        if len(node.args) != 1 or not node.keywords:
            raise MistakeError(node, f"Write {_POINTS_EXAMPLE}.")
        call, given = self._call(node.args[0]), {}
        for keyword in node.keywords:
            if keyword.arg not in _POINTS_OPTIONS:
                raise MistakeError(keyword.value, unknown("option of points", keyword.arg or "**", _POINTS_OPTIONS))
            if keyword.arg in given:
                raise MistakeError(keyword.value, f"{keyword.arg} is set twice.")
            given[keyword.arg] = number = read_number(keyword.value)
            if keyword.arg in ("same", "different", "rare") and round(number, 1) != number:
                raise MistakeError(keyword.value, "Points have at most one decimal.")
        similarity = call.similarity
        if not (similarity.ratio or similarity.yes_no or given.keys() >= {"same_at", "different_at"}):
            raise MistakeError(node, f"{call} does not run from 0 to 1, so its points need same_at and different_at.")
        same_at, different_at = given.get("same_at", 1.0), given.get("different_at", 0.0)
        if not (same_at < different_at if similarity.distance else same_at > different_at):
            raise MistakeError(node, f"same_at must be {'below' if similarity.distance else 'above'} different_at.")
        rare, one_in = given.get("rare"), given.get("one_in")
        if (rare is None) != (one_in is None) or (one_in is not None and not (one_in.is_integer() and one_in > 1)):
            raise MistakeError(node, "Give rare together with one_in, a whole number, as in rare=+9, one_in=1000.")
        points = given.get("same", 0.0), given.get("different", 0.0)
        return Points(call, *points, same_at, different_at, rare, int(one_in) if one_in else None)

    def _call(self, node: ast.expr) -> Call:
        match node:
            case ast.Call(func=ast.Name(id="points")) if "points" not in self.functions:
                raise MistakeError(node, f"Points stand in a sum above the tree, as in score = {_POINTS_EXAMPLE}.")
        if not (call := read_call(node)):
            raise MistakeError(node, 'Expected a function of columns here, as in edit("name") or same("zip").')
        name, arguments = call
        if name in _field_functions() and name not in self.functions:  # soundex("a") alone is same(soundex("a"))
            return Call(self.functions["same"], (self._field(node, outermost=True),))
        if name not in self.functions:
            message = unknown("function", name, [*self.functions, *_field_functions()])
            raise MistakeError(
                node, f"{message} If it is your own, pass its file with --functions.", UnknownFunctionError
            )
        similarity, option = self.functions[name], None
        if similarity.option is not None and len(arguments) > 1 and is_number(arguments[-1]):
            *arguments, last = arguments
            option = self._whole_number(last)
        if not arguments or (similarity.arity == "one" and len(arguments) > 1):
            raise MistakeError(node, f'{name} needs a column, as in {name}("a"). For several, use joined("a", "b").')
        fields = tuple(self._field(each, outermost=len(arguments) == 1) for each in arguments)
        return Call(similarity, fields, option, self.exclusive_words if similarity.takes_words else ())

    def _field(self, node: ast.expr, outermost: bool = False) -> Field:
        if isinstance(node, ast.Name):
            if node.id != "ALL":
                raise MistakeError(node, f'Put a column\'s name in quotes. Did you mean "{node.id}", or ALL?')
            return ALL
        match read_call(node):
            case None:
                return Column(self.column(node))
            case "joined", [_, *_] as parts:
                return Joined(tuple(map(self._field, parts)))
            case "across", [first, second] if outermost:
                return Across((self._field(first), self._field(second)))
            case name, [source, length] if name in SLICES:
                return Derived(name, self._field(source), self._whole_number(length))
            case name, [source] if name in TRANSFORMS:
                return Derived(name, self._field(source))
            case name, _ if name in _field_functions():
                usage = '"a", 3' if name in SLICES else '"a"' if name in TRANSFORMS else '"a", "b"'
                alone = ", as a function's only argument" if name == "across" else ""
                raise MistakeError(node, f"Write {name}({usage}){alone}.")
            case name, _:
                raise MistakeError(node, unknown("function of one column", name, _field_functions()))
        raise AssertionError

    def _whole_number(self, node: ast.expr) -> int:
        if not (value := read_number(node)).is_integer() or not 1 <= value <= MOST_OPTION:
            raise MistakeError(node, f"Expected a whole number from 1 to {MOST_OPTION} here.")
        return int(value)
