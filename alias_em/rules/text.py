"""Rules as the user holds them: text."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from alias_em.data.arguments import Location
from alias_engine.io.files import write_text
from alias_engine.language import rules as engine
from alias_engine.language.parser import MOST_CHARACTERS, parse_rules
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.similarity import Similarity

if TYPE_CHECKING:
    from alias_em.rules.draft import Draft


@checks_keywords
@dataclass(frozen=True, repr=False)
class Rules:
    """The whole model. To change it, use `edit()`, or change its text: `Rules(rules.text.replace("0.8", "0.9"))`."""

    text: str
    origin: str = field(default="the rules", compare=False)
    functions: tuple[Similarity, ...] = field(default=(), compare=False)  # the user's own, if learned with any

    @classmethod
    def load(cls, path: Location) -> Self:
        if not Path(path).is_file():
            raise AliasError(f"There is no rules file {path}.")
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                return cls(file.read(MOST_CHARACTERS + 1), str(path))
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            raise AliasError(f"{path}, line {line}: This is not UTF-8 text. Save the rules as UTF-8.") from None

    def save(self, path: Location) -> None:
        write_text(Path(path), self.text)

    def parse(self, functions: Iterable[Similarity] = ()) -> engine.RuleSet:
        return parse_rules(self.text, [*self.functions, *functions], self.origin)

    def edit(self) -> "Draft":
        """A copy with methods such as `flip` and `set_threshold`."""
        from alias_em.rules.draft import Draft

        return Draft(self.text, self.origin, self.functions, begun_from=self.text)

    def svg(self) -> str:
        """The tree, drawn in plain words, with the comments that stand beside its lines."""
        from alias_em.rules.drawing import svg
        from alias_em.rules.statements import Statements

        rules, source = self.parse(), Statements(self.text)
        return svg(rules, source.notes(), source.pins)

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str | None:
        """For a notebook, which shows the text if it cannot be drawn."""
        with contextlib.suppress(AliasError):
            return self.svg()
        return None


def as_rules(rules: Rules | Location) -> Rules:
    """A string of several lines is the rules' text. Any other is a path."""
    if isinstance(rules, str) and "\n" in rules:
        return Rules(rules)
    return rules if isinstance(rules, Rules) else Rules.load(rules)
