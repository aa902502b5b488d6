import csv
import itertools
import math
import os
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest

import alias_em
from alias_em.data.dataset import Dataset
from alias_engine.io.files import read_file
from alias_engine.io.table import Table
from alias_engine.language.parser import parse_rules
from alias_engine.matching.batch import Batch
from alias_similarity.runtime.arrays import ids

SAMPLES = Path(__file__).parent  # of each stored format


def lacking(reason):
    """Skip for a user who lacks what a test needs. CI must have it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write_csv(path, *lines):
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def table(**columns):
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def rule(condition, *settings, leaf="duplicate()"):
    return "\n".join(["format = 1", *settings, f"if {condition}:", f"    {leaf}", "else:", "    distinct()", ""])


def records_of(data, rules, right=None):
    return Dataset([Table.read(each) for each in (data, right) if each is not None]).records_for(rules)


def score(measure, *settings, functions=(), **columns):
    """The measure for the first two rows, both ways round, or None if it is missing."""
    rules = parse_rules(rule(f"{measure} >= 0", *settings), functions)
    records = records_of(table(**columns), rules)
    a, b = records.rows.record_of_row[:2]
    there, back = Batch(records, ids([a, b]), ids([b, a])).scores(rules.tree.condition.measure)
    assert there == back or (math.isnan(there) and math.isnan(back))
    return None if math.isnan(there) else there


def clusters(data, rules, **options):
    return alias_em.apply(data, rules=rules, quiet=True, **options).to_arrow()["cluster_id"].to_pylist()


def pairs(data, rules, right=None, **options):
    return alias_em.apply(data, right, rules=rules, quiet=True, **options).pairs.to_pylist()


def partition(names, keys=None):
    groups = {}
    for key, name in zip(keys or range(len(names)), names, strict=True):
        groups.setdefault(name, set()).add(key)
    return {frozenset(group) for group in groups.values()}


def together(result):
    """The pairs of row numbers that a result puts in one cluster. In a link, only those across the two lists."""
    sources, names = result.dataset.sources, result.cluster_ids.tolist()
    pairs = (pair for cluster in partition(names) for pair in itertools.combinations(sorted(cluster), 2))
    return {pair for pair in pairs if sources.can_pair(*pair)}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if str(cell.value).startswith("=1+1 ")):
            cell.data_type = "s"  # text that only looks like a formula
    book.save(path)


def rows_of(name):
    read = read_file(name)
    return [read.column_names, *map(list, zip(*(column.to_pylist() for column in read.columns), strict=True))]
