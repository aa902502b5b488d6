"""Dates, with or without a time of day."""

import numpy as np

from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.runtime.texts import Texts
from alias_similarity.text import parsing
from alias_similarity.text.forms import Form


def _holds_dates(sample: ColumnSample) -> bool:
    if sample.with_digits < 0.7:
        return False
    year = 1970 + parsing.days(parsing.as_date(Texts.of(sample.texts), "day-first")) / 365.25
    return bool(np.mean((year > 1000) & (year < 2200)) >= 0.7)


DATE = Kind(
    "date",
    "a date",
    recognises=_holds_dates,
    form=Form.DATE,
    functions=("edit", "nearly_same", "days_apart", "seconds_apart"),
    levels=Levels("the same day", "a digit off or day-month swapped", "another day"),
    shortenings=(("prefix", 4), ("suffix", 5)),
    topic=Topic.DATE,
    is_code=True,
    since_format=1,
)
