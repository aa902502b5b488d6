"""Long work in the background, with progress that the page can ask for."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from alias_em.terminal.progress import reporting_to
from alias_engine.progress import Reporter
from alias_similarity.errors import AliasError


class _CancelledError(Exception):
    pass


class Task(Reporter):
    """Runs one piece of work at a time in a thread. Cancelling takes effect when the work next reports."""

    def __init__(self) -> None:
        self._lock, self._cancelled = threading.Lock(), threading.Event()
        self._busy, self._title, self._done = False, "", 0.0
        self._total: float | None = None
        self._error: str | None = None
        self._thread: threading.Thread | None = None

    def start(self, title: str, work: Callable[[], object]) -> None:
        with self._lock:
            if self._busy:
                raise AliasError(f"Wait for this to end first: {self._title.lower()}.")
            self._busy, self._title, self._total, self._error = True, title, None, None
            self._cancelled.clear()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise _CancelledError

    def state(self) -> dict[str, Any]:
        share = min(self._done / total, 1) if (total := self._total) else None
        stopped = self._cancelled.is_set()
        return {"busy": self._busy, "title": self._title, "share": share, "error": self._error, "cancelled": stopped}

    @contextmanager
    def step(self, title: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
        def advance(amount: float) -> None:
            self.check()
            with self._lock:
                self._done += amount

        self.check()
        self._title, self._total, self._done = title, total, 0
        yield advance

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with reporting_to(self):
                work()
        except _CancelledError:
            pass
        except (AliasError, OSError, MemoryError) as error:
            self._error = str(error) or "There is not enough memory."
        except Exception as error:
            traceback.print_exc()
            self._error = f"alias-em failed ({error!r}). The terminal has the details."
        finally:
            self._busy = False
