"""Writes a file as a draft that replaces the old one only when it is whole, and lends temporary files."""

import glob
import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from alias_similarity.errors import AliasError


def check_target(path: Path) -> None:
    """Refuse an output that is no ordinary file, is read-only, or has no folder."""
    if path.exists() and not path.is_file():
        raise AliasError(f"{path} is not an ordinary file. Name a file to write.")
    if not (folder := path.resolve().parent).is_dir():
        raise AliasError(f"{path} cannot be written: there is no folder {path.parent}.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise AliasError(f"{path} cannot be written: it or its folder is read-only.")


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, and flush it to the disk."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` once it is whole. A `durable` one outlasts a power cut."""
    check_target(path)
    target = path.resolve()
    prefix = f".{target.name[:50]}."
    _remove_abandoned_drafts(target.parent, prefix)
    draft = target.with_name(f"{prefix}{os.getpid()}-{threading.get_native_id()}.part")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        if durable:
            _flush(draft, os.O_RDWR)
        draft.replace(target)
        if durable:
            with suppress(OSError):  # Windows cannot open a folder, and some file systems cannot flush one
                _flush(target.parent, os.O_RDONLY)
    except (OSError, duckdb.IOException) as error:
        cause = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        kept = " The earlier file is as it was." if target.exists() else ""
        raise AliasError(f"{path} cannot be written: {cause}.{kept}") from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def temporary_file() -> Iterator[Path]:
    """Yield a path in a temporary folder that only this user can read."""
    with tempfile.TemporaryDirectory(prefix="alias-em-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, "list")


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        if sys.platform == "darwin":  # there, fsync leaves the data in the drive's own cache
            import fcntl

            with suppress(OSError):  # a network drive may not know this
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    """Delete the drafts that killed processes have left behind."""
    for draft in folder.glob(f"{glob.escape(prefix)}*.part"):
        import psutil

        writer = re.fullmatch(r"(\d{1,9})-\d+\.part", draft.name.removeprefix(prefix))
        if writer and not psutil.pid_exists(int(writer[1])):
            with suppress(OSError):
                draft.unlink()
