"""The built-in kinds of value, one to a file."""

from collections.abc import Iterable

import alias_similarity.functions  # noqa: F401  (kinds name the similarities that this registers)
from alias_similarity.errors import AliasError, unknown
from alias_similarity.kind import ColumnSample, Kind
from alias_similarity.kinds.address import ADDRESS
from alias_similarity.kinds.code import CODE
from alias_similarity.kinds.coordinates import COORDINATES
from alias_similarity.kinds.date import DATE
from alias_similarity.kinds.doi import DOI
from alias_similarity.kinds.email import EMAIL
from alias_similarity.kinds.identifier import GTIN, ISBN
from alias_similarity.kinds.item_list import LIST
from alias_similarity.kinds.long_text import LONG_TEXT
from alias_similarity.kinds.name import NAME
from alias_similarity.kinds.name_part import NAME_PART
from alias_similarity.kinds.number import NUMBER
from alias_similarity.kinds.organisation import ORGANISATION
from alias_similarity.kinds.person import PERSON
from alias_similarity.kinds.phone import PHONE
from alias_similarity.kinds.quantity import QUANTITY
from alias_similarity.kinds.short_text import SHORT_TEXT
from alias_similarity.kinds.title import TITLE
from alias_similarity.kinds.url import URL

# A column is of the first kind that recognises it.
KINDS = (
    COORDINATES,
    DATE,
    EMAIL,
    DOI,
    URL,
    ISBN,
    GTIN,
    PHONE,
    NUMBER,
    QUANTITY,
    LIST,
    CODE,
    ADDRESS,
    ORGANISATION,
    NAME_PART,
    PERSON,
    TITLE,
    LONG_TEXT,
    NAME,
    SHORT_TEXT,
)


def kind_named(name: str, own: Iterable[Kind] = ()) -> Kind:
    """`own` are the user's kinds."""
    kinds = {kind.name: kind for kind in (*KINDS, *own)}
    if (kind := kinds.get(name.lower().replace("_", " ").replace("-", " "))) is None:
        raise AliasError(unknown("kind of column", name, kinds))
    return kind


def kind_of(sample: ColumnSample, own: Iterable[Kind] = ()) -> Kind:
    """The first kind that recognises the column. The user's own are asked first."""
    return next(kind for kind in (*own, *KINDS) if kind.recognises(sample)) if sample.texts else SHORT_TEXT
