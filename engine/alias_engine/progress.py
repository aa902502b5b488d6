"""How long work tells an interface where it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Reporter:
    """Receives progress and messages. This one shows nothing, and an interface overrides what it can show."""

    def say(self, message: str) -> None:
        """Something that the user should know."""

    @contextmanager
    def step(self, title: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
        """A stage of work. It yields a function, safe in any thread, that adds to the amount done."""
        yield lambda amount: None


SILENT = Reporter()
