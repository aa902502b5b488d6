"""What a column is about, where its name or its values say so. Most say nothing, and merging does not need them to."""

import re

from alias_similarity.columns.inference import sample_of
from alias_similarity.kind import Topic, words_of
from alias_similarity.records.values import Values

# The first that fits decides: "email address" is no place, and "street name" no name.
_WORDS = {
    Topic.EMAIL: r"e ?mail|^mail$|courriel|correo$",
    Topic.PHONE: r"(tele|cell)?phone|telefon[eo]?|tel|mobile$|fax|ext|extension|(area|dial|dialling|calling) code",
    Topic.WEBSITE: r"url|website|homepage",
    Topic.BIRTH: r"dob|birth ?(date|day|month|year)|(date|day|month|year) of birth",
    Topic.IDENTIFIER: r"(vat|tax) (id|no|number)|ssn|ein|iban|isbn|ean|upc|gtin|doi|orcid|duns|passport",
    Topic.PLACE: r"address|addr|street|house (number|no)|city|town|county|state|province|country|zip|zipcode|postcode"
    r"|postal|plz|cep|lat|latitude|lon|lng|longitude|^(origin|destination)$",
    Topic.MONEY: r"amount|currency|price",
    Topic.NAME: r"^((first|given|middle|last|family|full) ?)?name$|surname|forename",
    Topic.BOOKKEEPING: r"^((row|record) )?id$|^source$|^(last )?(updated|modified|created|seen)( at| on| date)?$",
}
_REGISTRATION = r"(?=(\D*\d){8})[A-Z]{2,4}[ -]?\d[A-Z\d .-]+"  # such as a VAT number or an IBAN
_MOST = 0.8


def topic_of(name: str, values: Values, of_kind: Topic | None) -> Topic | None:
    """What a column is about, by its name, its kind's topic or else its values, which should hold no placeholders."""
    words = words_of(name)
    for topic, pattern in _WORDS.items():
        if re.search(rf"\b({pattern})\b", words):
            return topic
    if of_kind or not (sample := sample_of(values)):
        return of_kind
    registered = sum(1 for text in sample if re.fullmatch(_REGISTRATION, text))
    return Topic.IDENTIFIER if registered >= _MOST * len(sample) else None
