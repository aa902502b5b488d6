import random
import subprocess
import sys

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phonenumbers import PhoneNumberFormat, PhoneNumberType

import alias_em
from alias_similarity.kinds.phone import PHONE
from alias_similarity.runtime.texts import Texts
from tests.helpers import clusters, rule, table
from tests.similarity.kinds.cells import compared, forms, recognised

EXAMPLES = [
    number
    for region in sorted(phonenumbers.SUPPORTED_REGIONS)
    for kind in (PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE)
    if (number := phonenumbers.example_number_for_type(region, kind))
    and len(f"{number.country_code}{number.national_number}") >= 10
]


def spellings(number):
    styles = PhoneNumberFormat.E164, PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.RFC3966
    abroad = [phonenumbers.format_number(number, style) for style in styles]
    abroad += [abroad[1].replace("+", exit_code) for exit_code in ("00", "011 ", "0011 ")]
    return [phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL), *abroad]


def test_every_formatting_of_a_number_is_equal_and_no_detail_conflicts():
    dice, unequal = random.Random(0), []
    for example in EXAMPLES:
        for ending in (dice.randrange(10_000) for _ in range(3)):
            number = phonenumbers.parse(f"{spellings(example)[1][:-4]}{ending:04}")
            texts = spellings(number if phonenumbers.is_valid_number(number) else example)
            countries = set(PHONE.details[0](Texts.of(texts)).strings()) - {""}
            if len(set(forms(PHONE, texts))) > 1 or countries != {str(example.country_code)}:
                unequal.append(texts)
    assert unequal == []


@pytest.mark.parametrize(
    "texts",
    [
        [
            "020 7946 0000",
            "+44 (0)20 7946 0000",
            "442079460000",
            "2079460000.0",
            "(+44) 20–7946–0000",
            "'+442079460000",
        ],
        [
            "(212) 555-0100",
            "1-212-555-0100",
            "Tel: 212.555.0100 (work)",
            "212 555 0100, ext. 12",
            "２１２５５５０１００",
        ],
        ["8 (495) 123-45-67", "+7 495 1234567", "74951234567", "8 10 7 495 123 45 67", "+7 495 123-45-67 доб. 3"],
        ["(773) 487-0044", "(773)\n487-0044", "773-487-\n0044"],
        ["06 1234 5678", "+39 06 1234 5678", "0039 0612345678"],
        ["+52 1 999 123 4567", "999 123 4567", "+52 999 123 4567", "5219991234567"],
        ["8 612 34567", "0 612 34567", "+370 612 34567"],
        ["+44 20 7946 0000; 020 7946 0001", "+44 20 7946 0001; +44 20 7946 0000"],
        ["030/1234567", "+49 30 1234567", "030 / 123 45 67"],
        ["555-010-2000 / 555-010-3000", "5550103000; +1 555 010 2000", "['(555) 010-2000', 555.010.3000]"],
    ],
)
def test_spellings_of_one_number(texts):
    assert [compared("phone", texts[0], text) for text in texts] == [1] * len(texts)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("+44 20 7946 0000", "+1 207 946 0000"),
        ("0033 6 12 34 56 78", "+31 6 12345678"),
        ("212 555 0100 x12", "212 555 0100 ext. 13"),
        ("(11) 91234-5678", "(21) 91234-5678"),
        ("(31) 91234-5678", "(34) 91234-5678"),
        ("212-555-0100 x12; 212-555-0999", "212-555-0100 x13; 212-555-0999"),
        ("212-555-0100 x12; 212-555-0999", "212-555-0100; 212-555-0999 x12"),
        ("+33 6 12 34 56 78; 0612345679", "+31 6 12345678; 0612345679"),
        ("020 7946 0123", "+1 207 946 0123"),
        ("020 7946 0123", "1-207-946-0123"),
        ("AB-1234567", "CD-1234567"),
        ("ask reception", "ask Bob"),
    ],
)
def test_different_numbers(a, b):
    assert compared("phone", a, b) == 0


def test_parts():
    assert compared("phone", "+44 20 7946 0000", "0044 161 496 0000", 'same(country_code("x"))') == 1
    assert compared("phone", "+44 20 7946 0000", "0161 496 0000", 'same(country_code("x"))') is None
    assert compared("phone", "212 555 0100 x12", "212 555 0100 x13", 'same(national_number("x"))') == 1


@given(st.lists(st.text("+0011345689 x(;", max_size=18).map(str.strip), max_size=8))
def test_a_value_is_read_alike_in_any_company_and_never_blanked(texts):
    for read in (PHONE.form, *PHONE.details):
        assert read(Texts.of(texts)).strings() == [read(Texts.of([text])).strings()[0] for text in texts]
    assert all(form for form, text in zip(forms(PHONE, texts), texts, strict=True) if any(map(str.isdigit, text)))


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("+44 20 7946 {:04}", "x", "phone"),
        ("(212) 555-{:04}", "x", "phone"),
        ("212-555-{:04}", "x", "phone"),
        ("0161 496 {:04}", "x", "phone"),
        ("8 916 123 {:04}", "x", "phone"),
        ("212555{:04}", "Telefonnummer", "phone"),
        ("212555{:04}", "x", "code"),
        ("123-456-{:04}", "sku", "code"),
        ("123-456-{:04}", "account_no", "code"),
        ("123-456-{:04}", "account_phone", "phone"),
        ("012-34-{:04}", "x", "code"),
        ("02134-{:04}", "x", "code"),
        ("000012{:04}", "x", "code"),
        ("4111 1111 1111 {:04}", "x", "code"),
        ("12{:04}.50", "phone_bill", "number"),
    ],
)
def test_recognition(pattern, name, expected):
    assert recognised([pattern.format(i * 37) for i in range(60)], name) == expected


def test_placeholders_join_no_one_with_no_setting():
    phones = ["000-000-0000", "0000000000", "000-000-0000", "n/a", "n/a", "020 7946 0000", "+442079460000"]
    data = table(phone=phones, who=list("abcdefg"))
    assert clusters(data, alias_em.Rules(rule('same("phone")'))) == [1, 2, 3, 4, 5, 6, 6]


def test_other_countries_are_loaded_only_if_needed():
    script = """import sys
from alias_similarity.kinds.phone import PHONE, Texts
PHONE.normalise(Texts.of(["+1 212 555 0100", "020 7946 0000"]))
assert "phonenumbers" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
