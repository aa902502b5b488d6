"""A given name or a surname in a column of its own. Unlike in a whole name, the order of its words counts."""

from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.kinds.name import NAME
from alias_similarity.kinds.person import PERSON, as_person, may_hold_people, share_of_people

_COLUMN_NAMES = (
    r"(first|given|middle|last|family|maiden|christian) ?names?|name (first|given|middle|last)|forename|fname"
    r"|lname|vorname|nachname|voornaam|achternaam|prenom|apellidos?|cognome|sobrenome|фамилия|surname"
)


def _holds_name_parts(sample: ColumnSample) -> bool:
    if sample.is_named(_COLUMN_NAMES):
        return sample.with_digits <= 0.1 and sample.mean_words <= 3
    return sample.mean_words < 1.5 and may_hold_people(sample) and share_of_people(sample) >= 0.4


NAME_PART = Kind(
    "name part",
    "a given name or a surname",
    recognises=_holds_name_parts,
    form=as_person,
    functions=PERSON.functions,
    levels=Levels(short="a nickname or initial"),
    comparisons=NAME.comparisons,
    shortenings=NAME.shortenings,
    topic=Topic.NAME,
    is_text=True,
)
