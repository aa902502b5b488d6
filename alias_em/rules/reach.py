"""Extends `candidates`, so that the learned shortcut never quietly cancels an edit."""

from dataclasses import replace

from alias_em.rules.nodes import leaf_paths, with_node
from alias_em.rules.sampling import Sampler
from alias_em.rules.wording import condition_words
from alias_engine.coverage import cut_off_leaves
from alias_engine.language.rules import DUPLICATE_FROM, And, Condition, Leaf, RuleSet, paths
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import judge_list
from alias_engine.planning.feasibility import MOST_COMPARISONS
from alias_engine.planning.planner import plan

_CHEAP, _MUCH_SLOWER = 5_000_000, 10  # comparisons, and how many times as many


def missing_keys(rules: RuleSet, sampler: Sampler, checked: RuleSet | None = None) -> list[Condition]:
    """The candidates to add. A leaf that the `checked` rules have too, by the same way, is not tested again."""
    tree = rules.tree
    if checked and replace(checked, tree=tree, always=rules.always, never=rules.never) == rules:
        known = {way for leaf, way in paths(checked.tree) if leaf.verdict != "distinct"}
        for path, (_, way) in zip(leaf_paths(tree), paths(rules.tree), strict=True):
            tree = with_node(tree, path, Leaf("distinct", 0)) if way in known else tree
    keys = _keys(replace(rules, tree=tree), sampler, 0)
    if not keys:
        return keys
    sample = sampler.sample(rules)
    affordable = min(max(_MUCH_SLOWER * sample.comparisons, _CHEAP), MOST_COMPARISONS)
    if sampler.sample(_extended(rules, keys)).comparisons <= affordable:
        return keys
    # Such a price is not paid for a few stray pairs, which `apply` overlooks if there are enough matches.
    matches = judge_list(Judge(rules, sampler.records), sample.batch.left, sample.batch.right, DUPLICATE_FROM)
    return _keys(replace(rules, tree=tree), sampler, len(matches))


def key_notes(keys: list[Condition]) -> list[str]:
    """A sentence for each of the `missing_keys`."""
    return [f"Saving adds a candidate, so that the edit is not cut off: {condition_words(key)}." for key in keys]


def why_not_feasible(rules: RuleSet, sampler: Sampler) -> str | None:
    """Whether `apply` would refuse the rules. Its plan may divide a loose index, so a high count is checked by that."""
    if sampler.sample(rules).comparisons <= MOST_COMPARISONS:
        return None
    needed = sum(index.groups.pairs for index in plan(rules, sampler.records, DUPLICATE_FROM))
    if needed <= MOST_COMPARISONS:
        return None
    return (
        f"These rules cannot be run: they need {needed:,} comparisons, and the limit is {MOST_COMPARISONS:,}. "
        "Give the edited part a test that few pairs pass, such as the same email."
    )


def _keys(rules: RuleSet, sampler: Sampler, matches: int) -> list[Condition]:
    """Keys that reach a leaf's matches. A leaf with several ways in may need a key for each."""
    keys: list[Condition] = []
    while True:
        found = (cut.key for cut in cut_off_leaves(Judge(_extended(rules, keys), sampler.records), matches))
        plain = (key.parts[0] if isinstance(key, And) and len(key.parts) == 1 else key for key in found)
        if not (new := [key for key in dict.fromkeys(plain) if key not in keys]):
            return keys
        keys += new


def _extended(rules: RuleSet, keys: list[Condition]) -> RuleSet:
    return rules if rules.candidates is None else replace(rules, candidates=(*rules.candidates, *keys))
