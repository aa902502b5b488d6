"""The ways in which a similarity can ask for a column's values, whatever its kind."""

from enum import Enum, auto

from alias_similarity.runtime.texts import Texts
from alias_similarity.text.moments import as_moment
from alias_similarity.text.normalise import as_code, as_punctuated, as_unpunctuated, as_words
from alias_similarity.text.parsing import DateOrder, as_date, as_number


class Form(Enum):
    """A way to normalise a value."""

    WRITTEN = auto()
    PUNCTUATED = auto()
    WORDS = auto()
    UNPUNCTUATED = auto()
    CODE = auto()
    NUMBER = auto()
    DATE = auto()
    MOMENT = auto()
    # These two go on from what the column's kind makes of a value, so `Records` applies them.
    LATIN = auto()  # romanised, in a column that mixes alphabets
    IDENTITY = auto()  # ... and as it is tested for equality

    def apply(self, texts: Texts, date_order: DateOrder | None) -> Texts:
        if self in (Form.DATE, Form.MOMENT):
            return (as_date if self is Form.DATE else as_moment)(texts, date_order)
        return texts if self is Form.WRITTEN else _NORMALISERS[self](texts)


_NORMALISERS = {
    Form.PUNCTUATED: as_punctuated,
    Form.WORDS: as_words,
    Form.UNPUNCTUATED: as_unpunctuated,
    Form.CODE: as_code,
    Form.NUMBER: as_number,
}
