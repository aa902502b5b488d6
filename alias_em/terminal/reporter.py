"""Messages and progress on standard error."""

import functools
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress

from alias_engine.progress import Reporter
from alias_similarity.runtime.compiled import before_compiling

_LONG_STEP_SECONDS = 2.0
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without the characters through which a cell could move the cursor or recolour the terminal."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


@functools.cache
def on_stderr() -> Reporter:
    reporter = _TerminalReporter()
    before_compiling.append(functools.cache(lambda: reporter.say("Compiling for this machine. Later runs will not.")))
    return reporter


class _TerminalReporter(Reporter):
    def say(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)

    @contextmanager
    def step(self, title: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
        """Show a step's progress as a bar in a terminal, or as one line in a log if the step proves long."""
        if not sys.stderr.isatty():
            timer = threading.Timer(_LONG_STEP_SECONDS, self.say, [f"{title}..."])
            timer.start()
            try:
                yield lambda amount: None
            finally:
                timer.cancel()
            return
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
            task = progress.add_task(title, total=total)
            yield lambda amount: progress.advance(task, amount)
