import itertools

import pytest

from alias_similarity.kinds.url import URL
from tests.similarity.kinds.cells import compared, forms, recognised


@pytest.mark.parametrize("page", ["example.com", "shop.example.co.uk/a/b.html", "example.com/a,b;c", "пример.рф/я"])
def test_every_spelling_of_a_page_is_equal(page):
    starts, ends = ["", "www.", "HTTP://", "https://WWW."], ["", "/", "#top", "/?utm_source=a&fbclid=b"]
    assert set(forms(URL, [start + page + end for start, end in itertools.product(starts, ends)])) == {page}


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        ("a.com/p?id=1&x=2", "a.com/p/?x=2&utm_medium=m&id=1", True),
        ("a.com/caf%C3%A9%20x", "https://a.com:443/café x", True),
        ("a.com, https://b.com/", "www.b.com;a.com", True),
        ("N/A.", "n.a.", True),
        ("a.com/p?id=1", "a.com/p?id=2", False),
        ("a.com/#/item/1", "a.com/#/item/2", False),
        ("https://bit.ly/3aBcD", "https://bit.ly/3AbCd", False),
        ("Example.org/About-Us", "example.org/about-us", True),
        ("bit.ly/3ABCD", "bit.ly/3abcd", False),
        ("youtube.com/watch?v=aBc", "youtube.com/watch?v=AbC", False),
        ("HTTPS://Bit.ly/3aBcD/", "bit.ly/3aBcD?UTM_SOURCE=x", True),
        ("HTTP://WWW.A.COM/SHOP/", "a.com/shop", True),
        ("A.COM/SHOP?ID=X", "a.com/shop?id=x", True),
        ("müller.de", "muller.de", False),
        ("straße.de", "strasse.de", False),
        ("WWW.MÜLLER.DE", "mu\u0308ller.de", True),
        ("a.com:8080", "a.com", False),
        ("a.com/my page", "a.com/my file", False),
        ("shop.a.com", "a.com", False),
    ],
)
def test_what_counts(a, b, equal):
    assert compared("url", a, b) == equal


def test_parts():
    pages = "https://www.a-long-site.example/ann", "a-long-site.example/bob"
    assert compared("url", *pages, 'same(host("x"))') == 1
    assert compared("url", *pages, 'edit(url_path("x"))') == 0


@pytest.mark.parametrize(
    ("pattern", "is_url"),
    [("https://a.example/{}", True), ("shop{}.de", True), ("ann.lee{}", False), ("1.2.{}", False)],
)
def test_recognition(pattern, is_url):
    assert (recognised([pattern.format(i) for i in range(40, 70)]) == "url") == is_url


@pytest.mark.parametrize(
    ("name", "ending", "is_url"),
    [("username", "li", False), ("login", "de", False), ("x", "li", False), ("website", "li", True)],
)
def test_logins_are_not_sites(name, ending, is_url):
    assert (recognised([f"{each}.{ending}" for each in ("john", "wei", "ann", "bo")], name) == "url") == is_url
