"""A person answering questions in a terminal, one key each."""

import sys

import click
from rich.console import Console
from rich.text import Text

from alias_em.questions import Answer, Question
from alias_em.terminal.records import side_by_side
from alias_em.terminal.reporter import printable
from alias_engine.io.files import input_was_read
from alias_similarity.errors import AliasError

_WORDS: dict[str, Answer] = {"yes": True, "no": False, "skip": None, "undo": "undo", "finish": "finish"}
_KEYS = {word[0]: word for word in _WORDS}


class TerminalOracle:
    """An oracle that shows each question in the terminal, and waits for a key. `labels` is the total that it shows."""

    def __init__(self, labels: int) -> None:
        self._labels = labels
        self._console = Console(stderr=True, highlight=False, markup=False)
        self._typed_ahead: list[str] = []

    def __call__(self, question: Question) -> Answer:
        console = self._console
        console.print()
        console.rule(f"Question {question.answered + 1} of {self._labels}", align="left", style="dim")
        console.print(side_by_side(question.left, question.right, question.left_id, question.right_id))
        console.print()
        if question.note:
            console.print(printable(question.note))
        if question.probability is not None:
            guess = "duplicates" if question.probability >= 0.5 else "distinct"
            console.print(f"Prediction: {guess} ({question.probability:.0%} likely to be the same)", style="dim")
        if question.earlier_answer is not None:
            earlier = "yes" if question.earlier_answer else "no"
            console.print(f"You said {earlier} to this pair, which goes against your other answers. Look again.")
        if question.movement is not None:
            advice = " More are unlikely to help: f finishes." if question.settled else ""
            console.print(f"The last ten answers moved {question.movement:.1%} of the result.{advice}", style="dim")
        if question.model_status:
            console.print(question.model_status, style="dim")
        choices = Text("  ").join(Text.assemble((f"[{key}]", "bold cyan"), word[1:]) for key, word in _KEYS.items())
        console.print(Text.assemble("The same?  ", choices, "  "), end="")
        while (key := self._next_key()) not in _KEYS:
            pass
        console.print(_KEYS[key], style="bold")
        return _WORDS[_KEYS[key]]

    def _next_key(self) -> str:
        """The next key pressed. From a pipe or a notebook, a line is a word such as `yes`, or a run of keys."""
        try:
            if sys.stdin.isatty() or (input_was_read() and sys.stderr.isatty()):  # click then opens the terminal
                return click.getchar().lower()
            while not self._typed_ahead:
                for word in input().lower().split():
                    self._typed_ahead += word if set(word) <= set(_KEYS) else word[0] if word in _WORDS else ""
        except EOFError:
            self._console.print()
            raise AliasError(
                "The input ended before the questions did. Every answer is saved: run the same command in a terminal "
                "to go on, or pass --truth."
            ) from None
        return self._typed_ahead.pop(0)
