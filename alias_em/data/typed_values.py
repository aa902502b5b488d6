"""The same typed value as different exports write it, so that its row can be known again."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_similarity.runtime.texts import Texts

# One blank makes pandas write a column of whole numbers as floats, and one time of day makes dates timestamps.
_PADDED = r"^(?:(-?\d+)\.0|(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?|-?nan)$"
_VARIES = f"{_PADDED}|^(?:True|False|TRUE|FALSE)$"
_SAMPLE = 2000


def may_vary(texts: Texts) -> bool:
    """Whether a sample of a column has a spelling that `plainly` changes."""
    sample = texts.take(np.arange(0, len(texts), len(texts) // _SAMPLE + 1))
    return bool(pc.any(pc.match_substring_regex(sample.to_arrow(), _VARIES)).as_py())


def plainly(texts: Texts) -> Texts:
    """Numbers, dates, truth values and nulls, each in one spelling.

    >>> plainly(Texts.of(["5.0", "v1.0", "2020-01-31 00:00:00", "2020-01-31 10:30:00", "True", "nan"])).strings()
    ['5', 'v1.0', '2020-01-31', '2020-01-31 10:30:00', 'true', '']
    """
    bare = pc.replace_substring_regex(texts.to_arrow(), _PADDED, r"\1\2")
    return Texts.from_arrow(
        pa.chunked_array([pc.if_else(pc.match_substring_regex(bare, _VARIES), pc.ascii_lower(bare), bare)])
    )
