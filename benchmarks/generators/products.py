"""A hard product list: free text from many sellers, with siblings one digit, size or colour apart."""

import itertools
import string
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from benchmarks.generators import listing, noise
from benchmarks.generators.noise import as_text, chance, concatenate, corrupt, erase, pick, sometimes

BATCH_ROWS = 1_000_000
FAMILY_SIZE_SHARES = (0.6, 0.2, 0.1, 0.06, 0.04)
VARYING_TRAITS = ("model", "size", "colour")
SIZES = (2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64)
UNITS = ("Inch", "Pack", "Ounce", "Watt", "Gigabyte", "Piece")
COLOURS = {
    "Black": "Blk",
    "White": "Wht",
    "Silver": "Slv",
    "Blue": "Blu",
    "Green": "Grn",
    "Gray": "Gry",
    "Yellow": "Ylw",
    "Brown": "Brn",
}
COMMON_WORDS = {
    "Wireless": "Wrls",
    "Portable": "Port",
    "Digital": "Dig",
    "Professional": "Pro",
    "Stainless": "SS",
    "Adjustable": "Adj",
    "Compact": "Cmpt",
    "Rechargeable": "Rechg",
    "Universal": "Univ",
    "Electric": "Elec",
    "Automatic": "Auto",
    "Replacement": "Repl",
}
SHORT_UNITS = {"Inch": "in", "Pack": "pk", "Ounce": "oz", "Watt": "W", "Gigabyte": "GB", "Piece": "pc"}
COMMON_KINDS = ("Cable", "Case", "Speaker", "Lamp", "Charger", "Camera", "Kettle", "Drill", "Filter", "Fan")
SALES_TALK = ("New", "Genuine", "Free Shipping", "Sale", "Best Seller", "2 Year Warranty", "Retail Box")
SYLLABLES = ["".join(parts) for parts in itertools.product("bcdfghklmnprstvz", "aeiou", ("", "", "n", "r", "l", "x"))]


@dataclass(frozen=True)
class Catalogue:
    """The true facts of the product that each row lists."""

    brand: pa.Array
    kind: pa.Array
    title_words: list[pa.Array]
    description_words: list[pa.Array]
    model_letters: pa.Array
    model_number: pa.Array
    model_suffix: pa.Array
    size: pa.Array
    unit: pa.Array
    colour: pa.Array
    price: np.ndarray
    # The trait that sets a product apart from its siblings; empty if it has none.
    varying_trait: np.ndarray


def invent_words(rng: Generator, count: int) -> list[str]:
    syllables = rng.choice(SYLLABLES, (count, 3))
    lengths = rng.integers(2, 4, count)
    words = ("".join(parts[:length]).title() for parts, length in zip(syllables, lengths, strict=True))
    return list(dict.fromkeys(words))


def draw_catalogue(rng: Generator, entity: np.ndarray) -> Catalogue:
    """Draw families of sibling products, and return the product that each row lists."""
    count = int(entity[-1]) + 1
    sizes = 1 + rng.choice(len(FAMILY_SIZE_SHARES), count, p=FAMILY_SIZE_SHARES)
    family, rank = (values[entity] for values in listing.group_members(sizes, count))
    families = int(family[-1]) + 1
    varying_trait = np.where(sizes > 1, rng.choice(VARYING_TRAITS, count), "")[family]

    def shared(values: list[str] | tuple[str, ...]) -> pa.Array:
        return pick(rng, values, families).take(family)

    def varied(trait: str, options: int) -> np.ndarray:
        return (rng.integers(options, size=families)[family] + rank * (varying_trait == trait)) % options

    # Vocabulary grows with about the square root of the text (Heaps' law).
    vocabulary = [*COMMON_WORDS, *invent_words(rng, 60 * int(count**0.5))]
    letters = ["".join(triple) for triple in rng.choice(list(string.ascii_uppercase), (2000, 3))]
    price = rng.lognormal(3.7, 1.0, families)[family] * (1 + 0.1 * rank * (varying_trait != "colour"))
    return Catalogue(
        brand=shared(invent_words(rng, 4 * int(count**0.5))),
        kind=shared([*COMMON_KINDS, *invent_words(rng, 400)]),
        title_words=[shared(vocabulary) for _ in range(4)],
        description_words=[shared(vocabulary) for _ in range(9)],
        model_letters=shared([code[: 2 + place % 2] for place, code in enumerate(letters)]),
        model_number=as_text(10 * rng.integers(10, 1000, families)[family] + varied("model", 10)),
        model_suffix=shared(("", *"XSAEBT")),
        size=as_text(np.array(SIZES)).take(varied("size", len(SIZES))),
        unit=shared(UNITS),
        colour=pa.array(list(COLOURS)).take(varied("colour", len(COLOURS))),
        price=price,
        varying_trait=varying_trait,
    )


def compose(rng: Generator, words: list[pa.Array], reorder_rate: float) -> pa.Array:
    """Join each row's non-blank words, in a disturbed order for some rows."""
    rows, width = len(words[0]), len(words)
    disorder = 3 * chance(rng, rows, reorder_rate).astype(np.float32)[:, None]
    keys = np.arange(width, dtype=np.float32) + disorder * rng.standard_normal((rows, width), np.float32)
    order = np.argsort(keys, axis=1, kind="stable") * rows + np.arange(rows)[:, None]
    tokens = pa.concat_arrays(words).take(order.ravel())
    lengths = tokens.is_valid().to_numpy(zero_copy_only=False).reshape(rows, width).sum(axis=1)
    offsets = pa.array(np.append(0, np.cumsum(lengths)), pa.int32())
    return pc.binary_join(pa.ListArray.from_arrays(offsets, tokens.drop_null()), " ")


def write_traits(rng: Generator, listed: Catalogue) -> list[pa.Array]:
    """Write model code, size and colour as one seller would, who seldom omits the one that matters."""
    rows = len(listed.price)
    model = concatenate(listed.model_letters, pick(rng, ("-", "", " ", "/", "."), rows), listed.model_number)
    model = concatenate(model, pick(rng, ("", "-", " "), rows), listed.model_suffix)
    traits = {
        "model": pc.utf8_rtrim(model, "- "),
        "size": concatenate(listed.size, pick(rng, (" ", "-", ""), rows), listed.unit),
        "colour": listed.colour,
    }
    return [
        sometimes(rng, text, np.where(listed.varying_trait == trait, 0.02, 0.25), None)
        for trait, text in traits.items()
    ]


def write_text(rng: Generator, words: list[pa.Array], style: np.ndarray) -> pa.Array:
    # Composing holds several copies of every word, so batches bound its memory.
    batches = ([word.slice(start, BATCH_ROWS) for word in words] for start in range(0, len(style), BATCH_ROWS))
    text = pa.concat_arrays([compose(rng, batch, reorder_rate=0.35) for batch in batches])
    text = corrupt(rng, text, 0.2, noise.abbreviate(COLOURS | COMMON_WORDS | SHORT_UNITS))
    return noise.vary_case(rng, corrupt(rng, text, 0.15, noise.typo), style)


def write_prices(rng: Generator, list_price: np.ndarray) -> pa.Array:
    rows = len(list_price)
    markup = np.where(chance(rng, rows, 0.6), rng.lognormal(0, 0.12, rows), 1)
    dollars = as_text((list_price * markup).astype(int))
    price = concatenate(dollars, pick(rng, (".99", ".00", ".95", ".49"), rows))
    return erase(rng, price, 0.15, ("0.00",))


def generate(rows: int, seed: int) -> tuple[pa.Table, pa.Table]:
    """Generate product listings, and the truth about which product each one offers."""
    rng = np.random.default_rng(seed)
    entity, is_repeat = listing.draw_entities(rng, rows)
    listed = draw_catalogue(rng, entity)
    style = rng.random(rows)

    def drop_some(words: list[pa.Array], rate: float) -> list[pa.Array]:
        return [sometimes(rng, word, rate, None) for word in words]

    title = [*drop_some([listed.brand, *listed.title_words], 0.2), listed.kind, *write_traits(rng, listed)]
    title += drop_some([pick(rng, SALES_TALK, rows)], 0.8)
    description = [listed.kind, *drop_some([*listed.title_words[:2], *listed.description_words], 0.3)]
    description += drop_some([*write_traits(rng, listed), pick(rng, SALES_TALK, rows)], 0.4)
    brand = concatenate(listed.brand, pick(rng, (" Inc.", " Corp", " Co."), rows))
    brand = corrupt(rng, sometimes(rng, listed.brand, 0.1, brand), 0.03, noise.typo)
    columns = {
        "title": write_text(rng, title, style),
        "brand": erase(rng, noise.vary_case(rng, brand, style), 0.2, ("Generic", "unknown", "n/a")),
        "description": erase(rng, write_text(rng, description, style), 0.3, ("n/a", "See title")),
        "price": write_prices(rng, listed.price),
    }
    return listing.shuffle_and_number(rng, columns, entity, is_repeat)


if __name__ == "__main__":
    listing.run_command_line(generate)
