"""Where a call's messages and progress go: to the terminal, to the page, or nowhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from alias_em.terminal.reporter import on_stderr
from alias_engine.progress import SILENT, Reporter

_chosen: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


def reporter_for(quiet: bool) -> Reporter:
    return _chosen.get() or (SILENT if quiet else on_stderr())


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """Send the messages and progress of work begun in this thread to this reporter, and not to the terminal."""
    token = _chosen.set(reporter)
    try:
        yield
    finally:
        _chosen.reset(token)
