"""Titles and descriptions of six words or more."""

from alias_similarity.kind import Kind
from alias_similarity.kinds.short_text import PHRASE_FUNCTIONS
from alias_similarity.text.forms import Form

LONG_TEXT = Kind(
    "long text",
    "a title or a description",
    recognises=lambda sample: sample.mean_words >= 6,
    form=Form.WORDS,
    functions=(*PHRASE_FUNCTIONS, "model_codes", "same_numbers"),
    shortenings=(("prefix", 12),),
    is_text=True,
    since_format=1,
)
