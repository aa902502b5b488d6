from html.parser import HTMLParser
from pathlib import Path

import alias_em
from tests.helpers import rule, table, write_csv


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_has_the_rules_counts_doubts_and_a_matching_audit(cli, small_list):
    def report():
        cli("apply list.csv --rules rules.txt --id id -o out.csv --report report.html")
        return Page(Path("report.html").read_text(encoding="utf-8"))

    page = report()
    assert "svg" in page.tags
    for expected in ("line 3 duplicate(0.9) 1", "Cluster 1: confidence 0.90, 2 rows", "Ana Smith", "not been audited"):
        assert expected in page.text
    assert "Bob Jones" not in page.text
    write_csv("truth.csv", "id,entity", "a,1", "b,1", "c,2", "d,1")
    cli("audit list.csv --rules rules.txt --id id --truth truth.csv")
    assert "line 5 missed 2" in report().text
    Path("rules.txt").write_text(rule('same("name")'))
    assert "audit was of other clusters" in report().text


def test_the_report_shows_markup_as_text_and_fetches_nothing():
    column, value = "<img src=x>", "<script>alert(1)</script>"
    data = table(**{column: [value, value], "id": ["<i>1</i>", "2"], "other": ["a", "b"]})
    result = alias_em.apply(data, rules=rule(f'same("{column}")', leaf="duplicate(0.8)"), id="id", quiet=True)
    page = Page(result.report())
    assert not page.tags & {"script", "img", "i", "link"}
    assert not page.attributes & {"src", "href"}
    assert all(text in page.text for text in (column, value, "<i>1</i>"))


def test_an_empty_list_has_a_report():
    assert "no pair" in alias_em.apply(table(name=[]), rules=rule('same("name")'), quiet=True).report()


def test_a_report_does_not_overwrite_the_list(cli, small_list):
    assert "would overwrite" in cli("apply list.csv --rules rules.txt -o out.csv --report list.csv", status=2).stderr
