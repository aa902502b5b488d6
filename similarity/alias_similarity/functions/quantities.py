"""Distances between numbers, ranges, dates and places."""

import itertools
import re

import numpy as np

from alias_similarity import parsing
from alias_similarity.arrays import Ids, Ragged, Scores
from alias_similarity.hashing import combine
from alias_similarity.kinds import Form, Kind
from alias_similarity.similarity import SLACK, Scorer, Signer, builtin
from alias_similarity.values import Values

EARTH_RADIUS_KM = 6371.0088


def cells(axes: list[Scores], reach: float) -> Ragged:
    """The grid cells that a box of side `reach` round each point touches. Points within reach share one."""
    reach = min(reach, 1e200)
    filled = ~np.isnan(sum(axes))
    corners, width = [], 4 * (max(reach, 0) + SLACK)
    for axis in axes:
        # Far out, floats cannot tell the cells apart. Clipping only brings points closer.
        axis = np.clip(np.where(filled, axis, 0), -1e12 * width, 1e12 * width)
        half = max(reach, 0) / 2 + SLACK + np.abs(axis) * 1e-14
        corners.append([np.floor((axis + side * half) / width + 0.37).astype(np.int64) for side in (-1, 1)])
    owners, hashes = [], []
    for sides in itertools.product((0, 1), repeat=len(axes)):
        differs = [low != high for (low, high), side in zip(corners, sides, strict=True) if side]
        owners.append(np.flatnonzero(np.logical_and.reduce([filled, *differs])))
        hashes.append(combine(*(corner[side][owners[-1]] for corner, side in zip(corners, sides, strict=True))))
    return Ragged.of_owners(np.concatenate(owners), np.concatenate(hashes), len(filled))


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


_NUMERIC = {"cost": 8, "distance": True, "form": Form.WRITTEN, "default_for": (Kind.NUMBER,)}


@builtin("difference", "absolute difference of two numbers", phrase="difference in {}", **_NUMERIC)
def difference(values: Values) -> Scorer:
    return _Gap(values.prepared(_numbers))


@builtin(
    "days_apart",
    "days between two dates",
    phrase="days apart in {}",
    cost=8,
    distance=True,
    form=Form.DATE,
    default_for=(Kind.DATE,),
)
def days_apart(values: Values) -> Scorer:
    return _Gap(values.per_record(values.parsed(parsing.days)))


@builtin(
    "relative_difference",
    "difference of two numbers / the larger in size",
    phrase="relative difference in {}",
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
    cost=15,
    ratio=True,
    form=Form.WRITTEN,
    default_for=(Kind.SHORT_TEXT, Kind.CODE),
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
    cost=40,
    distance=True,
    form=Form.WRITTEN,
    default_for=(Kind.COORDINATES,),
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
