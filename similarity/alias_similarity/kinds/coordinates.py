"""A latitude and a longitude in one cell."""

from alias_similarity.kind import Kind
from alias_similarity.text import parsing
from alias_similarity.text.forms import Form

COORDINATES = Kind(
    "coordinates",
    "a latitude and a longitude",
    recognises=lambda sample: sample.share(rf"(?=.*\.\d.*\.\d){parsing.COORDINATES}") >= 0.8,
    form=Form.WRITTEN,
    functions=("km_apart",),
    since_format=1,
)
