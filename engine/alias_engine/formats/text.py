"""The lines of a text file: UTF-8, or what its byte-order mark or the user says."""

import json
import re
from collections.abc import Generator
from pathlib import Path

from alias_engine.limits import MOST_ROW_BYTES
from alias_engine.source import Source
from alias_similarity.errors import AliasError

ROW_TOO_LONG = f"A row is over {MOST_ROW_BYTES // 10**6} MB, which is the limit."
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_of(path: Path, given: str | None) -> str:
    with path.open("rb") as file:
        return given or json.detect_encoding(file.read(4))


def lines(path: Path, source: Source, encoding: str, longest: int = MOST_ROW_BYTES) -> Generator[str, None, None]:
    """Each line with its own line end."""
    number = 0
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            while line := file.readline(longest + 1):
                number += 1
                if not line.isascii() and _UNDECODED.search(line):
                    raise AliasError(f"{source}, line {number}: {_not_text(encoding)}")
                if len(line) > longest:
                    raise AliasError(f"{source}, line {number}: {ROW_TOO_LONG}")
                yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError:
        raise AliasError(f"{source}, line {number + 1} or soon after: {_not_text(encoding)}") from None
    except LookupError:
        raise AliasError(f'There is no encoding "{encoding}". Usual ones are cp1252, latin-1 and shift_jis.') from None


def _not_text(encoding: str) -> str:
    name = encoding.upper().removesuffix("-SIG")
    return (
        f"This is not {name} text. Save the file as UTF-8, or if it is the list, name its encoding: --encoding cp1252."
    )
