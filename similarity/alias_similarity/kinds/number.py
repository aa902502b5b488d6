"""Amounts, counts and years."""

import re
from collections import Counter

from alias_similarity.kind import NUMBER_LEVELS, ColumnSample, Kind
from alias_similarity.text import parsing
from alias_similarity.text.forms import Form


def reads_as_numbers(sample: ColumnSample) -> bool:
    return sample.share(f"{parsing.NUMBER}|{parsing.EXPONENT}") >= 0.9 and sample.share(r"\+.*|.*\d \d.*") < 0.5


def _holds_amounts(sample: ColumnSample) -> bool:
    """Digits of one width, with leading zeros or of great length are codes."""
    widths = Counter(len(text) for text in sample.texts if re.fullmatch(r"\d{5,}", text))
    fixed_width = max(widths.values(), default=0) >= 0.8 * len(sample.texts)
    return reads_as_numbers(sample) and not fixed_width and sample.share(r"0\d{3,}|\d{8,}") < 0.1


NUMBER = Kind(
    "number",
    "a number",
    recognises=_holds_amounts,
    form=Form.NUMBER,
    functions=("edit", "difference", "relative_difference"),
    levels=NUMBER_LEVELS,
    since_format=1,
)
