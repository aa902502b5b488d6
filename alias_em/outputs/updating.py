"""An output that carries on from an earlier one, without giving its ids again or overwriting another run's work."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy from filelock import FileLock, Timeout

from alias_em.data.arguments import Location
from alias_em.data.locations import check_outputs
from alias_em.outputs.clustered import Clustered, Written
from alias_em.outputs.retired_ids import highest_id, save_highest_id, with_highest_id
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords

Stamp = tuple[int, int, int] | None  # a file's inode, size and time of change; None if there is no such file


@dataclass(frozen=True)
class Lineage:
    """What an output inherits from those before it."""

    highest_id: int = 0
    stamps: dict[Path, Stamp] = field(default_factory=dict)  # of the file that they were read from, as it was then


class EarlierOutput(Written):
    """The output that `previous` or `add` carries on from."""

    def __init__(self, output: Any) -> None:
        stamps = output._lineage.stamps if isinstance(output, Updatable) else {}
        if isinstance(output, str | os.PathLike):  # before reading, so that a change meanwhile is seen
            path = Source.named(output).path.resolve()
            stamps = {path: _stamp(path)}
        super().__init__(output)
        self.lineage = Lineage(highest_id(self), dict(stamps))


def as_earlier(output: Any) -> EarlierOutput:
    return output if isinstance(output, EarlierOutput) else EarlierOutput(output)


@checks_keywords
class Updatable(Clustered):
    """A list with its clusters that may carry on from an earlier output, whose retired ids it remembers."""

    _lineage = Lineage()

    @cached_property
    def table(self) -> Any:
        """The rows, as the kind of table that came in, or as a pandas frame if that was a file."""
        return self._marked(super().table)

    def to_arrow(self) -> pa.Table:
        return self._marked(super().to_arrow())

    def write(self, path: Location) -> None:
        """Write the rows to `path`, in the format that its ending names, or else as CSV.

        An earlier output is replaced only if it is still as it was read.
        """
        check_outputs([path], self.sources)
        target, stamps = Path(path).resolve(), self._lineage.stamps
        read_from = [each for each in stamps if each == target or _is_same(each, target)]
        with locked(path) if read_from or self._retired_id else nullcontext():
            if any(_stamp(target) not in (stamps[each], None) for each in read_from):
                raise AliasError(
                    f"{path} has changed since this run read it, and writing it would lose that change. "
                    "Nothing was written. Run this again on the file as it is now, or write to another name."
                )
            if self._retired_id:  # first, so that no crash leaves an output without it
                save_highest_id(target, self.cluster_ids, self._retired_id)
            super().write(path)
            stamps.update(dict.fromkeys(read_from, _stamp(target)))

    @property
    def _retired_id(self) -> int:
        """The highest id ever given, if no row has it any more. Otherwise 0."""
        highest = self._lineage.highest_id
        return highest if highest > self.cluster_ids.max(initial=0) else 0

    def _marked(self, table: Any) -> Any:
        return with_highest_id(table, self._retired_id) if self._retired_id else table


@contextmanager
def locked(output: Location, say: Callable[[str], None] = lambda message: None) -> Iterator[None]:
    """Keep other runs from updating an output, and wait for any that is. One thread may hold it twice.

    `say` is called with a message if there is a wait.
    """
    target = Path(output).resolve()
    lock = FileLock(target.with_name(f".{target.name[:50]}.lock"), is_singleton=True)
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            say(f"Waiting for another run to finish with {output}.")
            held.enter_context(lock)
        yield


def _stamp(path: Path) -> Stamp:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def _is_same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)
