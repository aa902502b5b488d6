"""The root of every error that a user can put right."""

import difflib
from collections.abc import Iterable
from typing import Self


class AliasError(Exception):
    """A mistake in the data, the rules or the options. The message gives the cause and the fix."""

    line: int | None = None  # of the rules, if the mistake is there

    def at_line(self, line: int) -> Self:
        """This error, marked as being on that `line` of the rules."""
        self.line = line
        return self


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` does not exist, and offer the nearest name that does.

    >>> unknown("column", "surnme", ["surname", "zip"])
    'There is no column "surnme". Did you mean "surname"?'
    """
    names = {other.casefold(): other for other in known}
    message = f'There is no {what} "{name}".'
    if nearest := difflib.get_close_matches(name.casefold(), names, n=1, cutoff=0.55):
        return f'{message} Did you mean "{names[nearest[0]]}"?'
    return f"{message} Choose from: {', '.join(names.values())}." if names else message
