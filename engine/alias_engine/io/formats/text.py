"""The lines of a text file: UTF-8, or what its first bytes show or the user says."""

import json
from collections.abc import Generator
from pathlib import Path

from alias_engine.io.limits import MOST_ROW_BYTES
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError

ROW_TOO_LONG = f"A row is over {MOST_ROW_BYTES // 10**6} MB, which is the limit."


def encoding_of(path: Path, given: str | None) -> str:
    """The `given` encoding, or else the form of Unicode that the file's first bytes show."""
    with path.open("rb") as file:
        return given or json.detect_encoding(file.read(4))


def lines(path: Path, source: Source, encoding: str, longest: int = MOST_ROW_BYTES) -> Generator[str]:
    """Yield each line of a file with its own line end. A bad byte is an error that names its line.

    `source` names the file in messages, and a line of over `longest` characters is refused.
    """
    number = 1
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
            while line := file.readline(longest + 1):
                line.encode()  # fails on a bad byte, so that the message has its very line
                if len(line) > longest:
                    raise AliasError(f"{source}, line {number}: {ROW_TOO_LONG}")
                yield line.removeprefix("\ufeff") if number == 1 else line
                number += 1
    except UnicodeError as error:
        place = f"line {number}" if isinstance(error, UnicodeEncodeError) else f"line {number} or soon after"
        raise AliasError(
            f"{source}, {place}: This is not {encoding.upper().removesuffix('-SIG')} text. "
            "Save the file as UTF-8, or if it is the list, name its encoding: --encoding cp1252."
        ) from None
    except LookupError:
        raise AliasError(f'There is no encoding "{encoding}". Usual ones are cp1252, latin-1 and shift_jis.') from None
