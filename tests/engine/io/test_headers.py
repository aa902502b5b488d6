"""What stands above the header: a title is left out and named, and a row of data is never lost."""

import csv
from pathlib import Path

import pytest

import alias_em
from alias_engine.io.table import Table
from tests.helpers import workbook

NAMES = ["name", "email", "phone"]
PEOPLE = [[f"Person {letter}", f"{letter}@example.org", f"555-01{place:02}"] for place, letter in enumerate("abcdefgh")]
FIRMS = [[f"{letter} Ltd"] for letter in "ABCDEFGH"]


@pytest.fixture(params=["list.csv", "list.xlsx"])
def read(request):
    def read(rows):
        if request.param == "list.xlsx":
            workbook("list.xlsx", Sheet=rows)
        else:
            width = max(map(len, rows))
            with Path("list.csv").open("w", newline="") as file:
                csv.writer(file).writerows(row + [""] * (width - len(row)) for row in rows)
        return Table.read(request.param)

    return read


@pytest.mark.parametrize(
    "above",
    [
        [["Customers"]],
        [[], ["Customers"], []],
        [["Acme Ltd"], ["Customer list"], ["As of May"]],
        [["Person", "", ""], []],
        [["Account", "12345"], ["Owner", "ann@example.org"], ["From", "2024-01-01"], ["To", "2024-02-01"], []],
        [*([f"{label}:", "all"] for label in ("Region", "Owner", "Status", "Type", "Size", "Tag", "Age")), []],
    ],
)
def test_a_title_is_left_out_and_named(read, above):
    table = read([*above, NAMES, *PEOPLE])
    assert (table.names, len(table)) == (NAMES, len(PEOPLE))
    (note,) = table.notes
    assert f"the header is row {len(above) + 1}" in note
    assert all(row[0] in note for row in above if row)


def test_empty_rows_above_the_header_need_no_note(read):
    assert read([[], NAMES, *PEOPLE]).notes == []


@pytest.mark.parametrize(
    "rows",
    [[["Company"], *FIRMS[:place], ["Z Ltd", "call back", "Tom"], *FIRMS[place:]] for place in (0, 1, 4, len(FIRMS))]
    + [
        [["Company"], *FIRMS[:3], [], ["Z Ltd", "call back", "Tom"], *FIRMS[3:]],
        [["Company"], *([*firm, "Leeds", f"Street {firm[0]}"] for firm in FIRMS)],
    ],
)
def test_a_row_with_notes_beside_it_is_not_the_header(read, rows):
    table = read(rows)
    assert (table.names[0], len(table), table.notes) == ("Company", len(rows) - 1, [])


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES[:2], *(row[:2] for row in PEOPLE), [], NAMES, *PEOPLE],
        [NAMES[:1], PEOPLE[0][:1], [], NAMES, *PEOPLE],
        [["who", "address"], PEOPLE[0][:2], [], NAMES, *PEOPLE],
        [["Company"], *FIRMS, [], NAMES, *PEOPLE],
        [["Company"], *FIRMS[:2], ["X Ltd", "call", "Tom"], ["Y Ltd", "paid", "Ann"], ["Z Ltd", "gone", "Bob"]],
    ],
)
def test_rows_above_a_header_that_look_like_data_stop_the_run(read, rows):
    with pytest.raises(
        alias_em.AliasError, match=r"row \d+ .* looks like a header, but the rows above it look like data"
    ):
        read(rows)
