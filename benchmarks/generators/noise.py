"""Random draws, and the ways a column of text gets damaged."""

import random
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

Columns = dict[str, pa.Array]
Edit = Callable[[str, random.Random], str]
# One probability for every row, or one per row.
Rate = float | np.ndarray

KEYBOARD_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")
NEIGHBOUR_KEYS = {
    key: row[max(place - 1, 0) : place] + row[place + 1 : place + 2]
    for row in KEYBOARD_ROWS
    for place, key in enumerate(row)
}


def chance(rng: Generator, count: int, rate: Rate) -> np.ndarray:
    return rng.random(count) < rate


def zipf_weights(count: int, exponent: float = 1.0) -> np.ndarray:
    weights = np.arange(1, count + 1) ** -exponent
    return weights / weights.sum()


def pick(rng: Generator, values: Sequence[str], count: int, weights: np.ndarray | None = None) -> pa.Array:
    """Draw `count` values, by Zipf's law in the order given unless there are weights."""
    weights = zipf_weights(len(values)) if weights is None else weights / weights.sum()
    return pa.array(values, pa.string()).take(rng.choice(len(values), count, p=weights))


def as_text(values: np.ndarray) -> pa.Array:
    return pa.array(values).cast(pa.string())


def concatenate(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def sometimes(rng: Generator, column: pa.Array, rate: Rate, replacement: pa.Array | None) -> pa.Array:
    """Give some rows the replacement's value, or a blank if there is no replacement."""
    return pc.if_else(chance(rng, len(column), rate), replacement, column)


def corrupt(rng: Generator, column: pa.Array, rate: Rate, edit: Edit) -> pa.Array:
    """Edit some non-blank values. This runs Python per value, so keep it to a minority of rows."""
    chosen = pc.and_(chance(rng, len(column), rate), column.is_valid())
    dice = random.Random(int(rng.integers(2**63)))
    edited = [edit(text, dice) for text in column.filter(chosen).to_pylist()]
    return pc.replace_with_mask(column, chosen, pa.array(edited, pa.string()))


def erase(rng: Generator, column: pa.Array, rate: Rate, placeholders: Sequence[str]) -> pa.Array:
    """Lose some values; a fifth of those become a placeholder instead of a blank."""
    fillers = sometimes(rng, pick(rng, placeholders, len(column)), 0.8, None)
    return sometimes(rng, column, rate, fillers)


def vary_case(rng: Generator, column: pa.Array, style: np.ndarray) -> pa.Array:
    """Recase by each row's `style`, uniform in [0, 1), as one source tends to treat all fields alike."""
    column = sometimes(rng, column, 0.9 * (style < 0.10), pc.utf8_upper(column))
    return sometimes(rng, column, 0.9 * (style > 0.94), pc.utf8_lower(column))


def wrong_key(text: str, dice: random.Random) -> str:
    """Hit a neighbouring key once, which keeps the format of a number."""
    places = [place for place, key in enumerate(text) if key.lower() in NEIGHBOUR_KEYS]
    if not places:
        return text
    place = dice.choice(places)
    key = dice.choice(NEIGHBOUR_KEYS[text[place].lower()])
    return text[:place] + (key.upper() if text[place].isupper() else key) + text[place + 1 :]


def typo(text: str, dice: random.Random) -> str:
    """Mistype, drop, double or transpose one character."""
    if len(text) < 3 or dice.random() < 0.4:
        return wrong_key(text, dice)
    place = dice.randrange(1, len(text) - 1)
    key, following = text[place], text[place + 1]
    slip = dice.choice((following, key + key + following, following + key))
    return text[:place] + slip + text[place + 2 :]


def abbreviate(short_forms: dict[str, str]) -> Edit:
    def edit(text: str, dice: random.Random) -> str:
        stop = dice.choice(("", "", "."))
        return " ".join(short_forms[word] + stop if word in short_forms else word for word in text.split())

    return edit
