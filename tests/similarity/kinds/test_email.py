import pytest
from hypothesis import given
from hypothesis import strategies as st

import alias_em
from alias_similarity.kinds.email import EMAIL
from tests.helpers import clusters, rule, score, table
from tests.similarity.kinds.cells import compared, forms, recognised


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann.Lee+news@Example.com", "ann.lee@example.com"),
        ("A.nn.Lee+x.y@GoogleMail.com", "annlee@gmail.com"),
        ("ann.lee@gmail.com.example", "ann.lee@gmail.com.example"),
        ("+15550100@sms.example", "+15550100@sms.example"),
        ("MAILTO:ann.lee@gmail.com?subject=Hi there", "annlee@gmail.com"),
        ('"Lee, Ann J." <ann@a.org>', "ann@a.org"),
        ("Lee, A.J. <ann@a.org>, Bob <bob+1@a.org>", "ann@a.org bob@a.org"),
        ("work: b@a.org\na@a.org (home)|B@a.org;", "a@a.org b@a.org"),
        ("b@a.org,a@a.org or c@a.org", "a@a.org b@a.org c@a.org"),
        ('["b@a.org", "a@a.org"]', "a@a.org b@a.org"),
        ("Zoë.O'Neil+x@gmail.com.", "zoeoneil@gmail.com"),
        ("иван+x@почта.рф", "иван@почта.рф"),
        ("ann lee@a.org", "annlee@a.org"),
        ("mary ann lee@a.org", "maryannlee@a.org"),
        ("Mary Ann Lee@a.org", "maryannlee@a.org"),
        ("Ann Lee al2@x.com", "al2@x.com"),
        ("Ann J. Lee al2@x.com, Bo Ek bo@x.com", "al2@x.com bo@x.com"),
        ("R&D@x.com", "r&d@x.com"),
        ("Jörg@MÜLLER.de", "jörg@müller.de"),
        ("sms+447700900123@gw.com", "sms+447700900123@gw.com"),
        ("r&d+1234567@gw.com", "r&d+1234567@gw.com"),
        ("ann+123456@gw.com", "ann@gw.com"),
        ("Ask Bob", "askbob"),
        ("[]", ""),
    ],
)
def test_normal_form(text, expected):
    assert forms(EMAIL, ["", text, "z@z.org"]) == ["", expected, "z@z.org"]


@given(st.from_regex(r"[a-c][a-c._]{0,5}(\+[a-c.]{0,3})?@(gmail|googlemail|gmx)\.com", fullmatch=True))
def test_every_wrapping_of_an_address_is_equal(address):
    wrappings = ["{}", "mailto:{}", "Ann <{}>", "{0}; {0}", "[{}]", "({})"]
    assert len(set(forms(EMAIL, [address.upper(), *(each.format(address) for each in wrappings)]))) == 1


def test_a_long_shared_domain_does_not_make_addresses_alike():
    emails = [f"{name}@students.a-long-university.example" for name in ("ann", "bob", "eve")]
    calls = set(map(str, alias_em.Session(table(x=emails), quiet=True).learner.pool.calls))
    assert {'edit(mailbox("x"))', 'nearly_same("x")'} <= calls
    assert 'edit("x")' not in calls
    assert compared("email", *emails[:2], 'edit(mailbox("x"))') == 0
    assert compared("email", *emails[:2], 'same(domain("x"))') == 1


def test_an_email_and_a_site_have_one_domain():
    columns = {"a": ["ann@acme.com", "bob@other.com"], "b": ["", "https://www.acme.com/about"]}
    assert score('same(across(domain("a"), domain("b")))', **columns) == 1


def test_recognition():
    assert recognised([f"User {i} <u{i}@a.org>" for i in range(20)] + ["none"]) == "email"
    assert recognised([f"@handle{i}" for i in range(20)]) != "email"
    assert recognised([f"Wrote to u{i}@a.org about the late order today" for i in range(20)]) == "long text"


def test_a_placeholder_swallows_no_real_address():
    emails = ["none@example.com", "none@example.com", "none1@example.com", "NONE1+a@example.com"]
    assert clusters(table(x=emails, who=list("abcd")), alias_em.Rules(rule('same("x")'))) == [1, 2, 3, 3]
