"""How hard each comparison is for a person to follow. A harder one must do that much better to get into the rules."""

from alias_similarity.fields import Column, Derived, Field, Joined
from alias_similarity.similarity import Call

# Against 1 for any other function, such as a user's own.
_DIFFICULTY = {
    **dict.fromkeys(["same", "any_same"], 0.6),
    **dict.fromkeys(["nearly_same", "person_match", "address_match", "days_apart", "km_apart"], 0.8),
    **dict.fromkeys(["word_cosine", "word_containment", "abbreviation", "rarity"], 1.2),
    **dict.fromkeys(["jaro_winkler", "ngram_cosine", "ngram_containment", "ngram_jaccard"], 2.0),
    "rarest_word": 4.0,
}
_OF_FIELD: dict[type, float] = {Column: 1, Derived: 1.5}
_OF_WHOLE_ROW, _OF_SEVERAL_COLUMNS = 2.5, 3
# Their scores are sums of logarithms, which nobody can judge by eye.
_UNREADABLE = ("evidence", "shared_rarity", "near_rarity", "word_rarity")
_OF_SPELLING = ("edit", "checked_edit", "jaro_winkler", "abbreviation", "name_likeness", "person_match")
_MOST_JOINED = 12


def is_readable(call: Call) -> bool:
    too_long = any(isinstance(each, Joined) and len(each.parts) > _MOST_JOINED for each in call.fields)
    return call.similarity.name not in _UNREADABLE and not too_long


def difficulty(call: Call, whole_row: Field) -> float:
    """1 for a comparison of ordinary difficulty. `whole_row` is the field that stands for all columns that count."""
    field = call.fields[0]
    is_whole = field == whole_row and not isinstance(field, Column)
    of_field = _OF_WHOLE_ROW if is_whole else _OF_FIELD.get(type(field), _OF_SEVERAL_COLUMNS)
    return _DIFFICULTY.get(call.similarity.name, 1.0) * of_field


def least_likeness(call: Call) -> float:
    """The lowest score from 0 to 1 that a reader would call alike. Any two words are spelt a little alike."""
    return 0.5 if call.similarity.name in _OF_SPELLING else 0.2
