"""A project's JSON files, each of which says its format."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alias_engine.io.atomic import write_text
from alias_similarity.errors import AliasError


def write_json(path: Path, format: int, content: Mapping[str, Any]) -> None:
    """Write a JSON object that begins with its format's number."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, json.dumps({"format": format, **content}, ensure_ascii=False, indent=2) + "\n")


@contextmanager
def open_json(path: Path, format: int, if_damaged: str) -> Iterator[dict[str, Any]]:
    """Read a file of this `format` or an earlier one. If the block finds it amiss, the error ends with `if_damaged`."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        check_format(path, content.pop("format"), format)
        yield content
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise AliasError(f"{path} is damaged ({error}). {if_damaged}") from None


def check_format(path: Path | None, found: int, known: int) -> None:
    """Stop if a file's format is not one that this version reads."""
    if found not in range(1, known + 1):
        raise AliasError(f"{path} has format {found}. This alias-em reads {known}; upgrade it.")
