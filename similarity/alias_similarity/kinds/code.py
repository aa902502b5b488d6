"""Postcodes, account numbers and other values whose spaces and punctuation are only for the eye."""

from alias_similarity.kind import ColumnSample, Kind, Levels
from alias_similarity.kinds.number import reads_as_numbers
from alias_similarity.text.forms import Form


def _holds_codes(sample: ColumnSample) -> bool:
    if reads_as_numbers(sample) or sample.share(r"\S+[@.]\S+\.\S+") >= 0.8:
        return True
    return sample.with_digits >= 0.7 and (sample.mean_words < 1.3 or sample.share(r".*[^\W\d]{4}.*") < 0.2)


CODE = Kind(
    "code",
    "a code, such as a postcode or an account number",
    recognises=_holds_codes,
    form=Form.CODE,
    functions=("edit", "nearly_same", "range_overlap"),
    levels=Levels(close="one character off"),
    shortenings=(("prefix", 4), ("suffix", 4)),
    is_code=True,
    since_format=1,
)
