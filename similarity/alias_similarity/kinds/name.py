"""The name of anything, such as a town, in up to three words."""

from alias_similarity.fields import Derived, Field
from alias_similarity.kind import ColumnSample, Kind, Levels
from alias_similarity.similarity import Call, call
from alias_similarity.text.forms import Form

NAME_FUNCTIONS = (
    "edit",
    "jaro_winkler",
    "nearly_same",
    "nickname",
    "abbreviation",
    "name_likeness",
    "word_cosine",
    "ngram_cosine",
)


def _holds_names(sample: ColumnSample) -> bool:
    return sample.with_digits < 0.1 and sample.mean_words <= 3 and not sample.is_categories


def _by_sound(column: Field) -> list[Call]:
    return [call("same", Derived(code, column)) for code in ("soundex", "metaphone")]


NAME = Kind(
    "name",
    "a short name, such as a town's",
    recognises=_holds_names,
    form=Form.WORDS,
    functions=NAME_FUNCTIONS,
    levels=Levels(short="a nickname or initial"),
    comparisons=_by_sound,
    shortenings=(("prefix", 1), ("prefix", 3), ("suffix", 3)),
    is_text=True,
    since_format=1,
)
