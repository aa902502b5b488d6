import pytest

from alias_similarity.kinds.doi import DOI
from tests.similarity.kinds.cells import compared, forms, recognised

PREFIXES = ["", "doi:", "DOI: ", "doi ", "https://doi.org/", "http://dx.doi.org/", "doi.org/", "info:doi/"]
PREFIXES += ["https://journals.example/doi/full/", "https://doi-org.proxy.example/", "doi: https://doi.org/"]


@pytest.mark.parametrize("doi", ["10.1000/j.ab-c_d.2018(2)", "10.1002/(sici)1097(1999)1:2<3::aid>3.0.co;2-x"])
def test_every_spelling_is_equal(doi):
    texts = [prefix + each for prefix in PREFIXES for each in (doi, doi.upper(), f"{doi}.")]
    assert set(forms(DOI, [*texts, f"https://doi.org/{doi.replace('/', '%2F')}?via=x"])) == {doi}
    assert recognised(texts) == "doi"


def test_several_and_none():
    texts = ["doi:10.1000/b;10.1000/A", "10.1000/a, https://doi.org/10.1000/b", "In press", "N/A"]
    assert forms(DOI, texts) == ["10.1000/a 10.1000/b", "10.1000/a 10.1000/b", "inpress", "na"]


def test_a_neighbouring_doi_is_no_typo():
    assert compared("doi", "10.1000/ab.12", "10.1000/ab.13", 'checked_edit("x")') == 0
    assert compared("doi", "10.1000/a.12", "10.1000/a1.2") == 0
    assert compared("doi", "report 12", "report 13", 'checked_edit("x")') > 0.8
