"""Whole rules in everyday words."""

from alias_em.rules.wording import condition_words
from alias_engine.language.rules import DUPLICATE_FROM, And, RuleSet, paths

MOST_WORDS = 200


def plain_text(rules: RuleSet) -> str:
    """When two rows count as the same."""
    ways = [condition_words(And(path)) for leaf, path in paths(rules.tree) if leaf.probability >= DUPLICATE_FROM]
    return "Two rows are the same if " + ";\nor if ".join(ways) + "."


def fits(rules: RuleSet) -> bool:
    """Whether `MOST_WORDS` say all of these rules."""
    return len(plain_text(rules).split()) <= MOST_WORDS
