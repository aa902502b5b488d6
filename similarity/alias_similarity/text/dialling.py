"""Takes a phone number apart into its country code, its national number and its extension.

No country is assumed, so a number's spellings agree only if each is cut down alike: where the first digits of a
national number could be a trunk prefix or a country code, they go even if another spelling shows that they are not.
"""

from functools import cache

import numpy as np
lazy from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

from alias_similarity.runtime.arrays import Array, Mask
from alias_similarity.runtime.compiled import kernel
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.cells import QuickRead, read_by

NATIONAL, COUNTRY, EXTENSION, ZONE = range(4)  # the zone is 1 for North America, and 0 if it is plainly elsewhere

_MARK, _PLUS, _X, _OTHER = range(10, 14)  # below these, a digit is its own class
_CLASSES = np.full(256, _OTHER, np.uint8)
_CLASSES[list(b"0123456789+xX")] = [*range(10), _PLUS, _X, _X]
_CLASSES[list(b" ()-./")] = _MARK
_ZERO, _POINT, _SLASH = b"0./"

_FEWEST_DIGITS, _MOST_DIGITS, _LONGEST_NATIONAL = 5, 15, 10
_ROOM = 24  # digits, with an exit code
_EXIT_CODES = ((0, 2), (11, 3), (11, 4), (810, 3), (10, 3), (1, 3))  # with their lengths: 00, 011, 0011, 810, 010, 001
_HUNGARY, _ARGENTINA = 36, 54
_NORTH_AMERICA = np.array([0, 1 << 10], np.int64)


def read_phones(texts: Texts, part: int) -> QuickRead:
    """One part of each number. A text is unusual if it holds more than one number's digits and punctuation.

    >>> texts = Texts.of(["+44 (0)20 7946 0000 x12", "020 7946 0000"])
    >>> [read_phones(texts, part)[0].strings() for part in (NATIONAL, COUNTRY, EXTENSION)]
    [['2079460000', '2079460000'], ['44', ''], ['12', '']]
    """
    needs_more = np.zeros(1, np.bool_)
    reading = read_by(_read, texts, _CLASSES, _NORTH_AMERICA, part, needs_more)
    return read_by(_read, texts, _CLASSES, _lengths(), part, needs_more) if needs_more[0] else reading


@cache
def _lengths() -> Array:
    """For each country code, a bit for each length that its national numbers have."""
    lengths = np.zeros(1000, np.int64)
    for code, regions in COUNTRY_CODE_TO_REGION_CODE.items():
        plan = PhoneMetadata.metadata_for_region_or_calling_code(code, regions[0])
        assert plan and plan.general_desc
        lengths[code] = sum(1 << length for length in plan.general_desc.possible_length)
    lengths[1] = _NORTH_AMERICA[1]
    return lengths


@kernel
def _read(
    offsets: Array,
    items: Array,
    classes: Array,
    lengths: Array,
    part: int,
    needs_more: Mask,
    new_offsets: Array,
    new_items: Array,
    unusual: Mask,
) -> None:
    size, digits = 0, np.zeros(_ROOM + 1, np.uint8)
    for row in range(len(unusual)):
        position, stop = offsets[row], offsets[row + 1]
        new_offsets[row + 1] = size
        if position == stop:
            continue
        if stop - position > 2 and items[stop - 2] == _POINT and items[stop - 1] == _ZERO:  # once a float
            stop -= 2
        count, has_plus, slash = 0, False, 0
        while position < stop and count < _ROOM:
            byte = items[np.uint64(position)]
            digits[np.uint64(count)] = own = classes[byte]
            if own > _MARK:
                if own != _PLUS or count:
                    break
                has_plus = True
            count += own < _MARK
            slash = count if byte == _SLASH else slash
            position += 1
        extension = stop
        if position < stop - 1 and classes[items[position]] == _X:
            extension = position = position + 1
            while position < stop and classes[items[position]] < _MARK:
                position += 1
        if position < stop or count < _FEWEST_DIGITS or min(slash, count - slash) >= 7:
            unusual[row] = True
            continue
        country = start = 0
        first = digits[0]
        has_trunk = count == _LONGEST_NATIONAL + 1 and first <= 1 and digits[1] > 0
        if has_plus or count > _LONGEST_NATIONAL or digits[0] == 0 or count == 9:
            if len(lengths) == len(_NORTH_AMERICA) and _may_be_foreign(digits, count, has_plus):
                needs_more[0] = True
                return
            country, start = _stated_country(digits, count, has_plus, lengths)
            if count - start > _MOST_DIGITS:
                unusual[row] = True
                continue
            start = _national_start(digits, start, count, country, lengths)
        if count - start < _FEWEST_DIGITS - 1:
            unusual[row] = True
        elif part == NATIONAL:
            for place in range(start, count):
                new_items[np.uint64(size + place - start)] = _ZERO + digits[np.uint64(place)]
            size += count - start
        elif part == COUNTRY:
            for unit in (100, 10, 1):
                if country >= unit:
                    new_items[size] = _ZERO + country // unit % 10
                    size += 1
        elif part == ZONE:
            if country or has_trunk:
                new_items[size] = _ZERO + (country == 1 if country else first)
                size += 1
        else:
            for position in range(extension, stop):
                new_items[size] = items[position]
                size += 1
        new_offsets[row + 1] = size


@kernel
def _may_be_foreign(digits: Array, count: int, has_plus: bool) -> bool:
    """Whether reading it may take the data of other countries than those of code 1."""
    zeros = _past_zeros(digits, 0, count)
    is_long = count - zeros > _LONGEST_NATIONAL or (zeros == 2 and count > _LONGEST_NATIONAL)
    return (has_plus or is_long) and not (digits[0] == 1 and count <= _LONGEST_NATIONAL + 1)


@kernel
def _past_zeros(digits: Array, start: int, stop: int) -> int:
    while start < stop and digits[start] == 0:
        start += 1
    return start


@kernel
def _value(digits: Array, start: int, stop: int) -> int:
    value = 0
    for place in range(start, stop):
        value = 10 * value + digits[place]
    return value


@kernel
def _country_at(digits: Array, start: int, stop: int, lengths: Array) -> tuple[int, int]:
    """The country code that begins here, or 0, and where it ends. No code is the start of another."""
    for end in range(start + 1, min(start + 4, stop)):
        code = _value(digits, start, end)
        if digits[start] and code < len(lengths) and lengths[code]:
            return code, end
    return 0, start


@kernel
def _fits(digits: Array, start: int, stop: int, country: int, lengths: Array) -> bool:
    """Whether the country has numbers of this length, with or without a zero before them."""
    return bool((lengths[country] >> (stop - start) | lengths[country] >> (stop - start - (digits[start] == 0))) & 1)


@kernel
def _stated_country(digits: Array, count: int, has_plus: bool, lengths: Array) -> tuple[int, int]:
    """The country code after a plus or an exit code, or 0, and where it ends."""
    if has_plus and digits[0]:
        return _country_at(digits, 0, count, lengths)
    for exit_code, length in _EXIT_CODES:
        # 011 and 010 are also area codes, and in Brazil nine digits that begin with 9 follow them.
        is_long = count > 12 or (count == 12 and digits[length] != 9) or (count == 11 and length == 2)
        if is_long and _value(digits, 0, length) == exit_code:
            country, end = _country_at(digits, length, count, lengths)
            if country and _fits(digits, end, count, country, lengths):
                return country, end
    if count > _LONGEST_NATIONAL and _value(digits, 0, 2) == 0:
        return _country_at(digits, 2, count, lengths)
    return 0, 0


@kernel
def _national_start(digits: Array, start: int, stop: int, country: int, lengths: Array) -> int:
    """Where the number begins once all that could be a prefix has gone. It may rewrite `digits`."""
    if not country and digits[0] == 0 and stop == 13:
        start = _without_fifteen(digits)
    while True:
        first = _past_zeros(digits, start, stop)
        size = stop - first
        if country == _HUNGARY and first == start and size < _LONGEST_NATIONAL:
            # Its trunk prefix is 06, but a 6 begins too many numbers elsewhere to be dropped from all.
            digits[first - 1] = 6
            return first - 1
        is_mobile_prefix = size == 11 and digits[first] == (9 if country == _ARGENTINA else 1) and country in (52, 54)
        # 8 is the trunk prefix of Lithuania and Turkmenistan before eight digits, and of Russia and others before ten.
        is_trunk = digits[first] == 8 and (size == 9 or (size == 11 and digits[first + 1] not in (1, 2, 5)))
        if is_mobile_prefix or is_trunk:
            country, start = 0, first + 1
            continue
        may_be_brazilian = size == 11 and digits[first + 2] == 9 and digits[first] != 7
        if size <= _LONGEST_NATIONAL or may_be_brazilian:
            return first
        country, start = _country_at(digits, first, stop, lengths)
        if not (country and _fits(digits, start + (country == 52 and size == 13), stop, country, lengths)):
            return first


@kernel
def _without_fifteen(digits: Array) -> int:
    """Argentina puts 15 after a mobile's area code. Returns where the 13 digits begin once that is taken out."""
    for at in (3, 4, 5):
        is_area = _value(digits, 1, 3) == 11 if at == 3 else 2 <= digits[1] <= 3
        if is_area and _value(digits, at, at + 2) == 15:
            for place in range(at - 1, -1, -1):
                digits[place + 2] = digits[place]
            return 2
    return 0
