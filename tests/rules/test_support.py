"""The comment on a learned leaf is told from a person's own, however it is worded."""

import pytest

from alias_em.rules import support
from alias_em.rules.support import is_support, support_note


@pytest.mark.parametrize("pairs", [0, 1, 1200])
@pytest.mark.parametrize("answers", [(0, 0), (0, 1), (1, 1), (3, 4), (1000, 1001)])
def test_what_is_written_is_recognised(answers, pairs):
    note = support_note(*answers, pairs)
    assert is_support(f"# {note}")
    assert not is_support(f"# {note}, which I checked")


def test_a_new_wording_is_recognised_beside_that_of_format_1(monkeypatch):
    monkeypatch.setattr(support, "_ANSWERS", "right (so far) in {}/{}")
    assert support_note(3, 4, 2) == "right (so far) in 3/4; about 2 pairs"
    assert is_support(f"# {support_note(3, 4, 2)}")
    assert is_support("# 1 of 1 answers agree; about 1 pairs")
