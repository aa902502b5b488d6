"""Distances between numbers, ranges, dates and places."""

import re

import numpy as np

from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Array, Hashes, Ids, Ragged, Scores
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.hashing import combine
from alias_similarity.similarity import SLACK, Plain, Scorer, Signer, builtin
from alias_similarity.text import parsing
from alias_similarity.text.forms import Form
from alias_similarity.text.moments import have_times

EARTH_RADIUS_KM = 6371.0088
_ODD = np.uint64(0x9E3779B97F4A7C15)


def cells(axes: list[Scores], reach: float) -> Ragged:
    """The grid cells that a box of side `reach` round each point touches. Points within reach share one."""
    points = np.stack(axes, axis=1)
    offsets, hashes = np.zeros(len(points) + 1, np.int64), np.empty(len(points) << len(axes), np.uint64)
    _hash_cells(points, float(np.clip(reach, 0, 1e200)), SLACK, offsets, hashes)
    return Ragged(offsets, combine(hashes[: offsets[-1]]))


def _numbers(values: Values) -> Scores:
    return values.per_record(values.parsed(parsing.numbers))


class _Gap(Scorer):
    portable = 0

    def __init__(self, quantities: Scores) -> None:
        self._quantities = quantities

    def score(self, left: Ids, right: Ids) -> Scores:
        return np.abs(self._quantities[left] - self._quantities[right])

    def signers(self, bound: float) -> list[Signer]:
        return [lambda records: cells([self._quantities[records]], bound)]


_NUMERIC = {"cost": 8, "distance": True, "form": Form.WRITTEN}


@builtin(
    "difference",
    "absolute difference of two numbers",
    phrase="difference in {}",
    plain=Plain("differs by {}", {0: "is the same number"}, unit=""),
    **_NUMERIC,
)
def difference(values: Values) -> Scorer:
    return _Gap(values.prepared(_numbers))


@builtin(
    "days_apart",
    "days between two dates",
    phrase="days apart in {}",
    plain=Plain("is {} apart", {0: "is the same day"}, unit="day"),
    cost=8,
    distance=True,
    form=Form.DATE,
)
def days_apart(values: Values) -> Scorer:
    return _Gap(values.per_record(values.parsed(parsing.days)))


@builtin(
    "seconds_apart",
    "seconds between two dates with times of day",
    phrase="seconds apart in {}",
    plain=Plain("is {} apart", {0: "is the same time"}, unit="second", blank="without a time"),
    cost=8,
    distance=True,
    form=Form.MOMENT,
    suits=have_times,
)
def seconds_apart(values: Values) -> Scorer:
    return _Gap(values.prepared(_numbers))


@builtin(
    "relative_difference",
    "difference of two numbers / the larger in size",
    phrase="relative difference in {}",
    plain=Plain("differs by {} of the larger", {0: "is the same number"}),
    **_NUMERIC,
)
class RelativeDifference(Scorer):
    portable = 0
    _TINY = np.finfo(np.float64).tiny

    def __init__(self, values: Values) -> None:
        self._numbers = values.prepared(_numbers)

    def score(self, left: Ids, right: Ids) -> Scores:
        a, b = self._numbers[left], self._numbers[right]
        return np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), self._TINY)

    def signers(self, bound: float) -> list[Signer]:
        def by_logarithm(records: Ids) -> Ragged:
            return cells([np.log(np.maximum(np.abs(self._numbers[records]), self._TINY))], -np.log1p(-bound - SLACK))

        return [by_logarithm] if bound < 0.99 else []


def _hold_ranges(sample: list[str]) -> bool:
    found = [re.fullmatch(r"\D{0,8}(\d{1,6}) ?[-\u2013]+ ?(\d{1,6})\D{0,3}", text) for text in sample]
    return sum(1 for ends in found if ends and int(ends[1]) <= int(ends[2])) > 0.6 * len(sample)


@builtin(
    "range_overlap",
    "whole numbers in both ranges / in either, as in 299-347",
    phrase="range overlap of {}",
    plain=Plain("overlaps {} as a range", {1: "is the same range", 0: "has no overlap"}),
    cost=15,
    ratio=True,
    form=Form.WRITTEN,
    suits=_hold_ranges,
)
class RangeOverlap(Scorer):
    def __init__(self, values: Values) -> None:
        self._starts, self._ends = map(values.per_record, parsing.ranges(values.texts))

    def score(self, left: Ids, right: Ids) -> Scores:
        starts, ends = (self._starts[left], self._starts[right]), (self._ends[left], self._ends[right])
        both = np.maximum(np.minimum(*ends) - np.maximum(*starts) + 1, 0)
        return np.asarray(both / (np.maximum(*ends) - np.minimum(*starts) + 1))


@builtin(
    "km_apart",
    "kilometres between two places, each a latitude and a longitude",
    phrase="kilometres apart in {}",
    plain=Plain("is {} apart", {0: "is the same place"}, unit="kilometre"),
    cost=40,
    distance=True,
    form=Form.WRITTEN,
)
class KilometresApart(Scorer):
    """Places are points in space, so that neither the poles nor the date line is a special case."""

    portable = 0

    def __init__(self, values: Values) -> None:
        latitude, longitude = (np.radians(values.per_record(angle)) for angle in parsing.coordinates(values.texts))
        ring = np.cos(latitude)
        self._axes = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]

    def score(self, left: Ids, right: Ids) -> Scores:
        chord = np.sqrt(sum((axis[left] - axis[right]) ** 2 for axis in self._axes))
        return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1)))

    def signers(self, bound: float) -> list[Signer]:
        return [lambda records: cells([axis[records] * EARTH_RADIUS_KM for axis in self._axes], bound)]


@kernel
def _hash_cells(points: Array, reach: float, slack: float, offsets: Array, hashes: Hashes) -> None:
    """Each axis on which a box crosses a cell's edge doubles its cells."""
    width = 4 * (reach + slack)
    for row in range(len(points)):
        start = offsets[row]
        hashes[start], count = 0, 1
        for axis in range(points.shape[1]):
            if np.isnan(points[row, axis]):
                count = 0
                break
            # Far out, floats cannot tell the cells apart. Clipping only brings points closer.
            place = min(max(points[row, axis], -1e12 * width), 1e12 * width)
            half = reach / 2 + slack + abs(place) * 1e-14
            low = np.int64(np.floor((place - half) / width + 0.37))
            high = np.int64(np.floor((place + half) / width + 0.37))
            for cell in range(start, start + count):
                if high != low:
                    hashes[cell + count] = hashes[cell] * _ODD + np.uint64(high)
                hashes[cell] = hashes[cell] * _ODD + np.uint64(low)
            count *= 1 + (high != low)
        offsets[row + 1] = start + count
