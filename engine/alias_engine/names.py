"""Column names as rules refer to them, whatever the file calls them."""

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


def usable_names(written: Sequence[str]) -> list[str]:
    """Trimmed, never empty and never repeated.

    >>> usable_names([" zip ", "", "zip"])
    ['zip', 'column_2', 'zip_2']
    """
    trimmed, names = [name.strip() for name in written], list[str]()
    for place, name in enumerate(trimmed, 1):
        usable = name and name not in names
        names.append(name if usable else free_name(name or f"column_{place}", [*trimmed, *names]))
    return names
