"""A few words: what a column holds if no other kind recognises it."""

from alias_similarity.kind import Kind
from alias_similarity.text.forms import Form

PHRASE_FUNCTIONS = (
    "edit",
    "word_jaccard",
    "word_cosine",
    "ngram_cosine",
    "word_containment",
    "ngram_containment",
    "shared_numbers",
    "number_containment",
)

SHORT_TEXT = Kind(
    "short text",
    "a few words",
    recognises=lambda sample: True,
    form=Form.WORDS,
    functions=(*PHRASE_FUNCTIONS, "abbreviation", "word_match", "range_overlap"),
    shortenings=(("prefix", 5), ("suffix", 8)),
    is_text=True,
    since_format=1,
)
