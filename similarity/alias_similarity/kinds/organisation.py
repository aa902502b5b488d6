"""The name of a firm or an institution."""

import functools

import numpy as np
lazy from cleanco.termdata import terms_by_country, terms_by_type

from alias_similarity.fields import part
from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.kinds.person import share_of_people
from alias_similarity.kinds.short_text import SHORT_TEXT
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import call
from alias_similarity.text.normalise import as_words
from alias_similarity.text.words import Vocabulary

# cleanco has the short forms of some seventy countries. These are the long ones, and those that count as one.
_SPELT_OUT = {
    "": "co, company, cie, compagnie, cia",  # they tell nothing about the form
    "ltd": "limited, pty ltd, pty limited, proprietary limited, pvt ltd, private limited, pte ltd, "
    "有限公司, 股份有限公司",
    "inc": "incorporated, corp, corporation",
    "llc": "limited liability company, limited liability co, limited liability comp, ooo, tov, тов, "
    "\u043e\u043e\u043e, общество \u0441 ограниченной ответственностью",
    "llp": "limited liability partnership",
    "lp": "limited partnership",
    "plc": "public limited company",
    "jsc": "joint stock company, ojsc, pjsc, oao, zao, pao, пао, \u0437\u0430\u043e, \u043e\u0430\u043e, \u0430\u043e",
    "gmbh": "gesellschaft mit beschränkter haftung, gesellschaft mit beschraenkter haftung, ges mbh, gesmbh, mbh",
    "ag": "aktiengesellschaft",
    "kg": "kommanditgesellschaft, gmbh co kg, gmbh und co kg",
    "ohg": "offene handelsgesellschaft",
    "ev": "eingetragener verein",
    "ug": "unternehmergesellschaft, ug haftungsbeschränkt",
    "bv": "besloten vennootschap",
    "nv": "naamloze vennootschap",
    "vof": "vennootschap onder firma",
    "sa": "société anonyme, sociedad anónima, sociedade anônima, spółka akcyjna, sa de cv, s a de c v",
    "sarl": "société à responsabilité limitée, s à r l, sà rl",
    "sas": "société par actions simplifiée",
    "sl": "sociedad limitada, slu, s l u",
    "srl": "società a responsabilità limitata, sociedad de responsabilidad limitada",
    "spa": "società per azioni",
    "ltda": "limitada, lda",
    "ab": "aktiebolag, aktiebolaget",
    "as": "aksjeselskap, aktieselskab, anonim şirketi",
    "aps": "anpartsselskab",
    "oy": "osakeyhtiö",
    "spzoo": "spółka z ograniczoną odpowiedzialnością, sp z oo, sp z o o, spółka z o o",
    "sro": "společnost s ručením omezeným, spol s r o",
    "kk": "kabushiki kaisha, 株式会社",
    "pt": "perseroan terbatas",
}
# Without their full stops, these are words or places.
_ONLY_WITH_STOPS = "ad ans at ba da dat ec ee ei ent ep et etat fa gp nl ok pp private ps sal sd sem sep sp spa uk vat"
_BEFORE_THE_NAME = ("llc", "jsc", "pt", "cv", "uab", "sia", "oy", "sarl", "sas", "kk")
_SHORT_WORDS = {
    "intl": "international, internatl, int",
    "natl": "national",
    "mfg": "manufacturing",
    "mgmt": "management, mgt",
    "svc": "services, service, svcs",
    "tech": "technology, technologies",
    "eng": "engineering, engg",
    "comm": "communications, communication, comms",
    "assoc": "associates",
    "assn": "association",
    "univ": "university",
    "inst": "institute",
    "dept": "department",
    "bros": "brothers",
    "ind": "industries, inds",
    "sys": "systems",
    "ctr": "center, centre",
    "hosp": "hospital",
    "grp": "group",
    "hldg": "holding, holdings, hldgs",
    "st": "saint",
    "": "and, und",  # as normalising drops &
}
_PLAIN_WORDS = Vocabulary(
    {word: short for short, words in _SHORT_WORDS.items() for word in words.split(", ")}, first={"the": ""}
)
_COMPANY = Vocabulary(last=dict.fromkeys(_SPELT_OUT[""].split(", "), ""))  # before a form, as in "Co. Ltd."
_UNSPACED_FORMS = "株式会社|股份有限公司|有限公司"
_HIDDEN_FORM = f" SpA$|{_UNSPACED_FORMS}"
_COLUMN_NAMES = r"company|organi[sz]ation|org|firm|firma|business|employer|supplier|vendor|manufacturer|empresa|bedrijf"


@functools.cache
def _legal_forms() -> Vocabulary:
    listed = {term for terms in (*terms_by_type.values(), *terms_by_country.values()) for term in terms}
    forms: dict[str, str] = {}
    for spaced in as_words(Texts.of(sorted(listed))).strings():
        form = spaced.replace(" ", "")
        forms |= dict.fromkeys([form, spaced, *[" ".join(form)] * (len(form) <= 4)], form)
    for form, spellings in _SPELT_OUT.items():
        own = [*filter(None, [form]), *as_words(Texts.of(spellings.split(", "))).strings()]
        forms |= {spelling: form for spelling, known in forms.items() if known in own} | dict.fromkeys(own, form)
    forms = {spelling: form for spelling, form in forms.items() if spelling not in _ONLY_WITH_STOPS.split()}
    first = {spelling: form for spelling, form in forms.items() if form in _BEFORE_THE_NAME or len(spelling) > 11}
    return Vocabulary(first=first, last=forms)


def as_organisation(texts: Texts) -> Texts:
    """Without the legal form, and with the usual words of a firm's name short.

    >>> as_organisation(Texts.of(["The Oak Mfg. Co., Ltd.", "Oak Manufacturing G.m.b.H.", "PT Oak", "Inc."])).strings()
    ['oak mfg', 'oak mfg', 'oak', 'inc']
    """
    return _PLAIN_WORDS.replace(_COMPANY.strip(_legal_forms().strip(_as_words(texts))))


def _as_words(texts: Texts) -> Texts:
    """Only its capitals tell SpA from a spa, and Chinese and Japanese put no space before a legal form."""
    texts = texts.change(
        texts.matching(_HIDDEN_FORM),
        lambda some: some.substitute(" SpA$", " S.p.A.").substitute(f"({_UNSPACED_FORMS})", r" \1 "),
    )
    return as_words(texts)


def _legal_form(texts: Texts) -> Texts:
    return _legal_forms().find(_as_words(texts))


legal_form = part("legal_form", "legal form of {}", _legal_form)


def _holds_organisations(sample: ColumnSample) -> bool:
    if sample.mean_words > 7 or sample.with_digits > 0.3:
        return False
    if sample.is_named(rf"({_COLUMN_NAMES})( name)?$"):
        return True
    if sample.mean_words <= 1.3 or sample.share(r".*, [A-Z]{2}") >= 0.4:  # towns with their states, such as CO and NV
        return False
    sizes = _legal_form(Texts.of(sample.texts)).sizes()
    return bool(np.mean(sizes > 0) >= 0.4 or (np.mean(sizes > 2) >= 0.05 and share_of_people(sample) < 0.4))


ORGANISATION = Kind(
    "organisation",
    "the name of a firm or an institution",
    recognises=_holds_organisations,
    form=as_organisation,
    functions=(*SHORT_TEXT.functions, "jaro_winkler"),
    levels=Levels("the same name", different="another name"),
    comparisons=lambda column: [call("same", legal_form(column))],
    details=(_legal_form,),
    shortenings=SHORT_TEXT.shortenings,
    topic=Topic.NAME,
    is_text=True,
)
