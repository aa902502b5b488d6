import random

import pytest
from stdnum import ean, isbn

from alias_similarity.kinds.identifier import GTIN, ISBN
from tests.similarity.kinds.cells import compared, forms, recognised


def numbers(start, digits, count=200):
    dice = random.Random(digits)
    bodies = (f"{start}{dice.randrange(10**digits):0{digits}}" for _ in range(count))
    return [body + ean.calc_check_digit(body) for body in bodies]


def test_every_spelling_of_an_isbn_is_equal():
    for long in numbers("978", 9) + numbers("97800", 7):
        short = isbn.to_isbn10(long)
        texts = [short, short.lstrip("0").zfill(7), f"ISBN-10: {isbn.format(short)} (pbk.)", f'="{short}"']
        texts += [long, f"ISBN {isbn.format(long)}", f"{short}, {long}", f"{short} {long}", f"0{long}", f"{long}.0"]
        assert set(forms(ISBN, texts)) == {long}


@pytest.mark.parametrize(("start", "digits"), [("", 7), ("", 11), ("00", 9), ("", 12), ("1", 12)])
def test_every_width_of_a_gtin_is_equal(start, digits):
    for number in numbers(start, digits):
        texts = [number, number.lstrip("0").zfill(7), number.zfill(13), number.zfill(14), f"{number[0]} {number[1:]}"]
        assert set(forms(GTIN, texts)) == {number.lstrip("0")}


def test_check_digits_agree_with_stdnum():
    texts = [f"0{number:011}" for number in range(36000291400, 36000291700)]
    assert [form != text for form, text in zip(forms(GTIN, texts), texts, strict=True)] == list(
        map(ean.is_valid, texts)
    )


def test_check_digits_decide_recognition():
    books = numbers("978", 9)
    assert recognised(books) == recognised([isbn.to_isbn10(each) for each in books]) == "isbn"
    assert recognised([each.lstrip("0") for each in numbers("0", 10)]) == recognised(numbers("", 7)) == "gtin"
    assert recognised([each[:-1] + "7" for each in books]) == "code"


def test_only_an_invalid_number_can_be_a_typo():
    assert compared("isbn", "9780306406157", "9780306406164", 'checked_edit("x")') == 0
    assert compared("isbn", "9780306406157", "9780306406158", 'checked_edit("x")') > 0.9
    assert compared("isbn", "0-306-40615-2", "9780306406157", 'checked_edit("x")') == 1
    assert compared("gtin", "AB-12", "ab 12") == 1
