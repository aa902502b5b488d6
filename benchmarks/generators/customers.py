"""A hard customer list: households, twins, namesakes, moves and careless typing.

Names follow the US census tables of the `names` package; places come from `zipcodes`.
"""

import random
from collections import Counter
from functools import cache
from pathlib import Path

import names
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zipcodes
from nicknames import NickNamer
from numpy.random import Generator

from benchmarks.generators import listing, noise
from benchmarks.generators.noise import Columns, as_text, chance, concatenate, corrupt, erase, pick, sometimes

HOUSEHOLD_SIZE_SHARES = (0.62, 0.23, 0.09, 0.045, 0.015)
OFFICE_WORKER_SHARE = 0.003
PEOPLE_PER_OFFICE = 300
MAIL_DOMAINS = ("example.com", "mail.example", "post.example", "example.org", "inbox.example", "example.net")
COMMON_STREETS = ("Main", "Oak", "Park", "Maple", "2nd", "Pine", "Cedar", "1st", "Elm", "Lake", "Hill", "3rd")
STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd", "Drive": "Dr", "Lane": "Ln", "Court": "Ct"}
PHONE_FORMATS = {r"(\1) \2-\3": 0.25, r"\1\2\3": 0.15, r"\1.\2.\3": 0.05, r"+1 \1 \2 \3": 0.05}


@cache
def census_table(kind: str) -> tuple[list[str], np.ndarray]:
    lines = [line.split() for line in Path(names.FILES[kind]).read_text().splitlines()]
    cumulative = np.array([float(line[2]) for line in lines])
    # Rare names have a share that rounds to zero; the slope of the cumulative column recovers it.
    levels, first_ranks = np.unique(cumulative, return_index=True)
    shares = np.diff(np.interp(np.arange(len(lines)), first_ranks, levels), prepend=0)
    return [line[0].title() for line in lines], shares


def draw_names(rng: Generator, kind: str, count: int) -> pa.Array:
    values, shares = census_table(kind)
    return pick(rng, values, count, shares)


def draw_region(rng: Generator, people: int) -> pa.Table:
    """Choose the ZIP codes the business serves: few for a short list, so strangers still share them."""
    places = [place for place in zipcodes.list_all() if place["zip_code_type"] == "STANDARD"]
    places = sorted((place for place in places if place["area_codes"]), key=lambda place: place["zip_code"])
    city_sizes = Counter((place["city"], place["state"]) for place in places)
    weights = np.array([city_sizes[place["city"], place["state"]] for place in places]) ** 0.6
    weights *= rng.lognormal(0, 0.7, len(places))
    served = rng.choice(len(places), min(len(places), 40 + people // 50), False, weights / weights.sum())
    region = [{"city": p["city"], "zip": p["zip_code"], "area_code": p["area_codes"][0]} for p in places]
    return pa.Table.from_pylist(region).append_column("weight", pa.array(weights)).take(served)


def draw_homes(rng: Generator, region: pa.Table, count: int) -> Columns:
    weights = region["weight"].to_numpy()
    places = region.take(rng.choice(len(region), count, p=weights / weights.sum()))
    number = as_text(np.exp(rng.uniform(1.5, 9.2, count)).astype(int))
    name = pick(rng, [*COMMON_STREETS, *census_table("last")[0][:4000]], count)
    street = concatenate(number, " ", name, " ", pick(rng, list(STREET_TYPES), count))
    apartment = concatenate(street, " Apartment ", as_text(rng.integers(1, 40, count)))
    homes = {field: places[field].combine_chunks() for field in ("city", "zip", "area_code")}
    phone = draw_phones(rng, homes["area_code"])
    return homes | {"street": sometimes(rng, street, 0.15, apartment), "phone": phone}


def draw_phones(rng: Generator, area_code: pa.Array) -> pa.Array:
    exchange = as_text(rng.integers(200, 1000, len(area_code)))
    line = pc.utf8_lpad(as_text(rng.integers(0, 10_000, len(area_code))), 4, "0")
    return concatenate(area_code, "-", exchange, "-", line)


def draw_emails(rng: Generator, first_name: pa.Array, surname: pa.Array) -> pa.Array:
    count = len(surname)
    given = sometimes(rng, first_name, 0.35, pc.utf8_slice_codeunits(first_name, 0, 1))
    mailbox = concatenate(given, pick(rng, (".", "", "_"), count), surname)
    numbered = concatenate(mailbox, as_text(rng.integers(1, 1000, count)))
    mailbox = sometimes(rng, mailbox, 0.85, numbered)
    return pc.utf8_lower(concatenate(mailbox, "@", pick(rng, MAIL_DOMAINS, count)))


def draw_people(rng: Generator, region: pa.Table, count: int) -> Columns:
    """Draw households: a head, then perhaps a partner, then children."""
    sizes = 1 + rng.choice(len(HOUSEHOLD_SIZE_SHARES), count, p=HOUSEHOLD_SIZE_SHARES)
    household, rank = listing.group_members(sizes, count)
    person = np.arange(count)
    head = person - rank
    is_junior = (rank == 2) & chance(rng, count, 0.12)
    is_twin = (rank % 2 == 1) & chance(rng, count, 0.07)

    first_name = sometimes(rng, draw_names(rng, "first:male", count), 0.5, draw_names(rng, "first:female", count)).take(
        np.where(is_junior, head, person)
    )
    # Relatives share a first name only on purpose: twins who did could not be told apart.
    while (clash := (rank > 0) & ~is_junior & same_as_row_above(first_name)).any():
        first_name = pc.replace_with_mask(first_name, clash, draw_names(rng, "first:female", clash.sum()))
    keeps_own_surname = (rank == 1) & ~is_twin & chance(rng, count, 0.25)
    surname = draw_names(rng, "last", count).take(np.where(keeps_own_surname, person, head))
    head_birth_year = rng.triangular(1932, 1975, 2004, count) - 22 * (sizes[household] > 2)
    years_younger = np.select([rank == 1, rank > 1], [rng.normal(0, 3, count), rng.uniform(19, 26, count)])
    birth_day = ((head_birth_year[head] + years_younger - 1970) * 365.25).astype("datetime64[D]")
    dob = as_text(birth_day[person - is_twin])

    email = draw_emails(rng, first_name, surname)
    email = sometimes(rng, email, 0.15, email.take(head))
    home = {field: column.take(head) for field, column in draw_homes(rng, region, count).items()}
    phone = sometimes(rng, home["phone"], 0.45, draw_phones(rng, home["area_code"]))
    offices = draw_homes(rng, region, 1 + int(count * OFFICE_WORKER_SHARE / PEOPLE_PER_OFFICE))["phone"]
    office_rate = max(OFFICE_WORKER_SHARE, min(0.02, PEOPLE_PER_OFFICE / count))
    phone = sometimes(rng, phone, office_rate, offices.take(rng.integers(len(offices), size=count)))
    identity = {"first_name": first_name, "surname": surname, "dob": dob, "email": email, "phone": phone}
    return identity | {field: home[field] for field in ("street", "city", "zip")}


def same_as_row_above(column: pa.Array) -> np.ndarray:
    return np.append(False, pc.equal(column[1:], column[:-1]).to_numpy(zero_copy_only=False))


def draw_later_lives(rng: Generator, region: pa.Table, people: Columns) -> Columns:
    """The same people some years on: some have moved, married or changed their phone or email."""
    count = len(people["dob"])
    moved = chance(rng, count, 0.30)
    new_home = draw_homes(rng, region, count)
    later = {field: pc.if_else(moved, new_home[field], people[field]) for field in ("street", "city", "zip")}
    later["phone"] = sometimes(rng, people["phone"], np.where(moved, 0.5, 0.1), new_home["phone"])
    later["surname"] = sometimes(rng, people["surname"], 0.12, draw_names(rng, "last", count))
    new_email = draw_emails(rng, people["first_name"], later["surname"])
    later["email"] = sometimes(rng, people["email"], 0.35, new_email)
    return people | later


@cache
def nicknames_by_name() -> dict[str, list[str]]:
    namer = NickNamer()
    first_names = census_table("first:male")[0] + census_table("first:female")[0]
    return {name: sorted(namer.nicknames_of(name)) or [name] for name in first_names}


def nickname(name: str, dice: random.Random) -> str:
    return dice.choice(nicknames_by_name()[name]).title()


def initial(name: str, dice: random.Random) -> str:
    return name[0] + dice.choice(("", "."))


def swap_day_and_month(date: str, dice: random.Random) -> str:
    year, month, day = date.split("-")
    return f"{year}-{day}-{month}" if int(day) <= 12 else date


def mistype(rng: Generator, clean: Columns, carelessness: np.ndarray) -> Columns:
    edits = (
        ("first_name", 0.20, nickname),
        ("first_name", 0.10, noise.typo),
        ("first_name", 0.04, initial),
        ("surname", 0.13, noise.typo),
        ("dob", 0.08, swap_day_and_month),
        ("dob", 0.07, noise.wrong_key),
        ("email", 0.06, mistype_mailbox),
        ("phone", 0.04, noise.wrong_key),
        ("street", 0.10, noise.typo),
        ("city", 0.05, noise.typo),
        ("zip", 0.03, noise.wrong_key),
    )
    typed = dict(clean)
    for field, rate, edit in edits:
        typed[field] = corrupt(rng, typed[field], rate * carelessness, edit)
    swapped = chance(rng, len(carelessness), 0.03 * carelessness)
    return typed | {
        "first_name": pc.if_else(swapped, typed["surname"], typed["first_name"]),
        "surname": pc.if_else(swapped, typed["first_name"], typed["surname"]),
    }


def mistype_mailbox(email: str, dice: random.Random) -> str:
    """Spare the domain, so that it stays a reserved one."""
    mailbox, domain = email.split("@")
    return f"{noise.typo(mailbox, dice)}@{domain}"


def reformat(rng: Generator, columns: Columns) -> Columns:
    style = rng.random(len(columns["dob"]))
    street = corrupt(rng, columns["street"], 0.3, noise.abbreviate(STREET_TYPES | {"Apartment": "Apt"}))
    columns = columns | {"street": street}
    for field in ("first_name", "surname", "email", "street", "city"):
        columns[field] = noise.vary_case(rng, columns[field], style)
    dashed = columns["phone"]
    for layout, rate in PHONE_FORMATS.items():
        rewritten = pc.replace_substring_regex(dashed, r"(\d+)-(\d+)-(\d+)", layout)
        columns["phone"] = sometimes(rng, columns["phone"], rate, rewritten)
    return columns


def leave_gaps(rng: Generator, columns: Columns) -> Columns:
    # A row without a birth date keeps its first name and more of the rest, or nobody could place it.
    no_dob = chance(rng, len(columns["dob"]), 0.12)
    gap_scale = np.where(no_dob, 0.4, 1.0)
    gaps = {
        "first_name": (0.01 * ~no_dob, ("unknown", "n/a")),
        "surname": (0.01 * ~no_dob, ("unknown", "n/a")),
        "dob": (1.0 * no_dob, ("1900-01-01",)),
        "email": (0.32 * gap_scale, ("none@example.com", "n/a", "unknown")),
        "phone": (0.20 * gap_scale, ("000-000-0000", "n/a", "999-999-9999")),
        "street": (0.07 * gap_scale, ("unknown", "n/a")),
        "city": (0.03, ("unknown",)),
        "zip": (0.05 * gap_scale, ("00000",)),
    }
    return {field: erase(rng, columns[field], rate, fillers) for field, (rate, fillers) in gaps.items()}


def generate(rows: int, seed: int) -> tuple[pa.Table, pa.Table]:
    """Generate customer records, and the truth about which person each one describes."""
    rng = np.random.default_rng(seed)
    entity, is_repeat = listing.draw_entities(rng, rows)
    count = int(entity[-1]) + 1
    region = draw_region(rng, count)
    people = draw_people(rng, region, count)
    later = draw_later_lives(rng, region, people)
    version = entity + count * (is_repeat & chance(rng, rows, 0.6))
    columns = {field: pa.concat_arrays([people[field], later[field]]).take(version) for field in people}
    del people, later
    # First rows get some slips too, so a slip does not give away that a row is a repeat.
    columns = mistype(rng, columns, carelessness=np.where(is_repeat, 1.0, 0.3))
    columns = leave_gaps(rng, reformat(rng, columns))
    return listing.shuffle_and_number(rng, columns, entity, is_repeat)


if __name__ == "__main__":
    listing.run_command_line(generate)
