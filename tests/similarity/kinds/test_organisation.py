import pytest

from tests.helpers import score

FIRM = 'columns = {"a": "organisation"}'


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Alder Tools Ltd.", "ALDER TOOLS LIMITED", 1),
        ("Alder Tools Ltd.", "The Alder Tools", 1),
        ("Alder & Birch Co., Ltd", "Alder and Birch Company Limited", 1),
        ("Erle G.m.b.H.", "Erle Gesellschaft mit beschränkter Haftung", 1),
        ("Erle GmbH & Co. KG", "Erle KG", 1),
        ("Els B.V.", "Besloten Vennootschap Els", 1),
        ("Aulne S.A.R.L.", "SARL Aulne", 1),
        ("Olcha Sp. z o.o.", "Olcha spółka z ograniczoną odpowiedzialnością", 1),
        ("ООО «Ольха»", "Olkha LLC", 1),
        ("Alder Intl Mfg Inc", "Alder International Manufacturing Corporation", 1),
        ("Alder Ltd", "Alder GmbH", 0),
        ("Ontano S.p.A.", "Ontano SpA", 1),
        ("株式会社サクラ", "サクラ株式会社", 1),
        ("Radio SC Inc", "Radio NV Inc", 0),
        ("Hill Association", "Hill Associates", 0),
        ("Alder UK", "Alder", 0),
        ("Alder Spa", "Alder", 0),
        ("Ltd", "GmbH", 0),
    ],
)
def test_spellings_of_one_firm_are_the_same(a, b, same):
    assert score('same("a")', FIRM, a=[a, b]) == same


def test_two_legal_forms_conflict_in_the_tallies_too():
    assert score("conflicts(ALL)", FIRM, a=["Alder Ltd", "Alder GmbH"]) == 1
    assert score("agreements(ALL)", FIRM, a=["Alder Ltd", "Alder", "Birch GmbH"]) == 1


def test_shared_filler_is_weak_evidence():
    others = [f"{name} Nederland" for name in ("Els", "Berk", "Eik", "Wilg", "Linde", "Beuk")]
    assert score('word_match("a")', FIRM, a=["Ceder Nederland", "Plataan Nederland", *others]) < 0.05
    assert score('word_match("a")', FIRM, a=["Ceder Nederland B.V.", "Ceder", *others]) > 0.9


@pytest.mark.parametrize(("short", "expected"), [("BNS", 0.85), ("BONS", 0.85), ("BSN", 0)])
def test_an_acronym_matches_its_words(short, expected):
    found = score('word_match("a")', FIRM, a=["Bank of Northern Sumatra", short])
    assert found == expected if expected else found < 0.85
