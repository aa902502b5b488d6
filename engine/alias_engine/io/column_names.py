"""Column names as rules refer to them, whatever the file calls them."""

import re
from collections.abc import Iterable, Sequence


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name, with a suffix if it is taken in any letter case.

    >>> free_name("confidence", ["Confidence", "confidence_2"])
    'confidence_3'
    """
    folded, candidate, number = {each.casefold() for each in taken}, name, 1
    while candidate.casefold() in folded:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def plain_name(name: str) -> str:
    """A column's name without case, spacing or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def respelt(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Column names in the `wanted` spelling, where just one differs from it only in case, spacing or punctuation.

    >>> respelt(["First Name", "ZIP", "Zip"], ["first_name", "zip"])
    ['first_name', 'ZIP', 'Zip']
    """
    wanted, found = dict.fromkeys(wanted), list(names)
    absent = [name for name in wanted if name not in names and plain_name(name)]
    for name in absent:
        places = [at for at, other in enumerate(names) if other not in wanted and plain_name(other) == plain_name(name)]
        if len(places) == 1 == list(map(plain_name, absent)).count(plain_name(name)):
            found[places[0]] = name
    return found


def usable_names(written: Sequence[str]) -> list[str]:
    """A header's names as rules use them: trimmed, never empty and never repeated.

    >>> usable_names([" zip ", "", "zip"])
    ['zip', 'column_2', 'zip_2']
    """
    trimmed, names = [name.strip() for name in written], list[str]()
    for place, name in enumerate(trimmed, 1):
        usable = name and name not in names
        names.append(name if usable else free_name(name or f"column_{place}", [*trimmed, *names]))
    return names
