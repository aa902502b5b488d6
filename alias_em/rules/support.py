"""The comment that learning gives a leaf. It is written and recognised from the same templates."""

import re

from alias_engine.language.format_1 import LEARNED_LEAF_COMMENT

# Saved rules keep the wording that they were written with. Format 1's is recognised below; so must any other be that
# has been released, if it is reworded here.
_NO_ANSWER, _ANSWERS = "no answer falls here", "{} of {} answers agree"
_ONE_AGREES, _ONE_DISAGREES = "the one answer agrees", "the one answer disagrees"
_ONE_PAIR, _PAIRS = "about 1 pair", "about {} pairs"
_NOTE = "{}; {}"


def support_note(agreeing: int, answers: int, pairs: int) -> str:
    """The note for a leaf that these many answers and pairs reach.

    >>> support_note(3, 4, 1200)
    '3 of 4 answers agree; about 1,200 pairs'
    """
    return _NOTE.format(agreement(agreeing, answers), _ONE_PAIR if pairs == 1 else _PAIRS.format(f"{pairs:,}"))


def agreement(agreeing: int, answers: int) -> str:
    """How many of the answers that reach a node agree with the tree, in words."""
    if answers == 1:
        return _ONE_AGREES if agreeing else _ONE_DISAGREES
    return _ANSWERS.format(agreeing, answers) if answers else _NO_ANSWER


def is_support(remark: str) -> bool:
    """Whether the learner wrote this comment. Its counts go stale when the way to its leaf changes."""
    answers, pairs = _pattern(_NO_ANSWER, _ONE_AGREES, _ONE_DISAGREES, _ANSWERS), _pattern(_ONE_PAIR, _PAIRS)
    note = _escaped(_NOTE).format(answers, pairs)
    return bool(re.fullmatch(f"# {note}", remark) or LEARNED_LEAF_COMMENT.fullmatch(remark))


def _pattern(*templates: str) -> str:
    """A regular expression for any of the templates, with numbers filled in."""
    return "({})".format("|".join(_escaped(each).replace("{}", r"[\d,]+") for each in templates))


def _escaped(template: str) -> str:
    return "{}".join(map(re.escape, template.split("{}")))
