"""A rules file as its author wrote it, so that a change keeps the comments and every line that it does not touch."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from alias_engine.language.parser import syntax_of
from alias_engine.language.printer import ABOVE_RECORD, Remarks, format_settings, format_tree
from alias_engine.language.rules import RuleSet, Sum

PIN = "# pinned"
_TREE = ""  # its name among the statements


@dataclass(frozen=True)
class _Statement:
    name: str
    code: str
    before: tuple[str, ...] = ()  # comments and blank lines
    inside: tuple[str, ...] = ()  # the comments in `code`
    after: str = ""  # a comment at the end of its last line

    def changed_to(self, code: str) -> _Statement:
        return replace(self, code=code, before=(*self.before, *self.inside), inside=())


class Statements:
    """The statements and comments of a rules text, which must be one that the parser accepts."""

    def __init__(self, text: str) -> None:
        text = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
        lines, tokens = text.split("\n"), tokenize.generate_tokens(io.StringIO(text).readline)
        comments = {token.start[0]: token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT}
        self._statements: list[_Statement] = []
        self.remarks: dict[str, Remarks] = {}
        self.lines: dict[str, int] = {}  # where each node starts
        done = 0
        for statement in syntax_of(text).body:
            first, last = statement.lineno, statement.end_lineno or statement.lineno
            before, code = tuple(lines[done : first - 1]), ast.get_source_segment(text, statement) or ""
            inside = {line: comments.pop(line) for line in range(first, last) if line in comments}
            after = comments.pop(last, "")
            if isinstance(statement, ast.Assign):
                name = ast.unparse(statement.targets[0])
                self._statements.append(_Statement(name, code, before, tuple(inside.values()), after))
            else:
                self._statements.append(_Statement(_TREE, code, before, (), after))
                self._attach({**inside, last: after} if after else inside, statement)
            done = last
        self._footer = lines[done:]

    @property
    def pins(self) -> list[str]:
        return [path for path, remarks in self.remarks.items() if PIN in remarks.beside]

    def notes(self) -> dict[str, str]:
        return {
            path: "; ".join(remark.lstrip("# ") for remark in remarks.beside if remark != PIN)
            for path, remarks in self.remarks.items()
        }

    def rewritten(self, old: RuleSet, new: RuleSet, remarks: Mapping[str, Remarks]) -> str:
        """This text, which reads as `old`, changed to read as `new` with these comments on its tree."""
        was, now = format_settings(old), format_settings(new)
        tree = format_tree(new.tree, remarks)
        statements = []
        for each in self._statements:
            if each.name == _TREE:
                changed = tree != format_tree(old.tree, self.remarks)
                statements.append(replace(each, code=tree, after="") if changed else each)
            else:
                changed = was.get(each.name) != now.get(each.name)
                statements.append(each.changed_to(now.get(each.name, "")) if changed else each)
        for name in reversed(order := list(now)):
            names = [each.name for each in statements]
            if name == "learned_on" and name not in names:
                statements.append(_Statement(name, now[name], ABOVE_RECORD))
            elif name not in names and was.get(name) != now[name]:
                later = {*order[order.index(name) + 1 :], _TREE} - {"learned_on"}
                first_line = names.index("format") + 1 if names.index("format") < names.index(_TREE) else 0
                place = next(place for place in range(first_line, len(names)) if names[place] in later)
                statements.insert(place, _Statement(name, now[name]))
        lines = [line for each in _sums_first(statements, new) for line in _lines(each)]
        return "\n".join([*lines, *(self._footer or [""])])

    def _attach(self, comments: Mapping[int, str], tree: ast.stmt) -> None:
        """Give each comment to the node on its line, or else to the next one."""
        spans = list(_spans(tree, ""))
        self.lines = {path: first for path, first, _ in spans}
        for line, comment in comments.items():
            here = [path for path, first, last in spans if first <= line <= last]
            path = here[-1] if here else next((path for path, first, _ in spans if first > line), spans[-1][0])
            own = self.remarks.get(path, Remarks())
            self.remarks[path] = (
                replace(own, beside=(*own.beside, *re.split(r"\s\s+(?=#)", comment)))
                if here
                else replace(own, above=(*own.above, comment))
            )


def _spans(statement: ast.stmt, path: str) -> Iterator[tuple[str, int, int]]:
    own = statement.test if isinstance(statement, ast.If) else statement
    yield path, statement.lineno, own.end_lineno or statement.lineno
    if isinstance(statement, ast.If):
        yield from _spans(statement.body[0], path + "y")
        yield from _spans(statement.orelse[0], path + "n")


def _sums_first(statements: list[_Statement], rules: RuleSet) -> list[_Statement]:
    """The statements with each sum above the first setting that names it, as the parser demands."""
    ordered, sums = list(statements), {each.name for each in rules.measures() if isinstance(each, Sum)}
    for total in (each for each in statements if each.name in sums):
        users = (each for each in ordered if each is total or (each.name != _TREE and total.name in _names(each)))
        place = ordered.index(next(users))
        ordered.insert(place, ordered.pop(ordered.index(total)))
    return ordered


def _names(statement: _Statement) -> set[str]:
    return {node.id for node in ast.walk(syntax_of(statement.code)) if isinstance(node, ast.Name)}


def _lines(statement: _Statement) -> list[str]:
    last = "  ".join(filter(None, [statement.code, statement.after]))
    return [*statement.before, *([last] if last else [])]
