"""A size on its own, such as `500 g` or `0.75 l`."""

from alias_similarity.kind import ColumnSample, Kind, Levels
from alias_similarity.kinds.title import share_with_quantities
from alias_similarity.text.quantities import as_title


def _holds_sizes(sample: ColumnSample) -> bool:
    return sample.mean_words <= 3 and sample.share(r"[-\u2212]?[\d.].*") >= 0.8 and share_with_quantities(sample) >= 0.7


QUANTITY = Kind(
    "quantity",
    "an amount with its unit",
    recognises=_holds_sizes,
    form=as_title,
    functions=("edit", "same_quantities"),
    levels=Levels("the same amount", different="another amount"),
    is_code=True,
)
