"""Checksums in `learned_on`, by which what learning wrote is told from what a person has changed since.

They are taken of the printer's text, without its comments, so a change to that text is a change of format.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from alias_engine.language.printer import format_condition, format_rules, format_term
from alias_engine.language.rules import And, Condition, Leaf, RuleSet, Sum, comparisons, paths
from alias_similarity.records.records import Records
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.normalise import as_bare


def checksums(rules: RuleSet, records: Records) -> tuple[str, ...]:
    """The checksums to record: of the list, the whole rules, each leaf that is not distinct, and each placeholder."""
    leaves = [_of_leaf(path, rules.candidates or ()) for leaf, path in paths(rules.tree) if leaf.verdict != "distinct"]
    blanks = [_of_placeholder(name, text) for name, texts in rules.schema.treat_as_missing.items() for text in texts]
    return tuple(dict.fromkeys([_of_list(records), _of_rules(rules), *leaves, *blanks]))


def is_learned_list(rules: RuleSet, records: Records) -> bool:
    """Whether these records are the list that the rules were learned on."""
    return _of_list(records) in _recorded(rules)


def is_unedited(rules: RuleSet) -> bool:
    """Whether the rules are still as learning wrote them, but for their comments."""
    return _of_rules(rules) in _recorded(rules)


def learned_leaves(rules: RuleSet) -> Iterator[Leaf]:
    """The leaves whose conditions are still as learning wrote them. Candidates may have been added since."""
    keys, recorded = rules.candidates or (), _recorded(rules)
    for leaf, path in paths(rules.tree) if recorded else ():
        if any(_of_leaf(path, keys[:count]) in recorded for count in range(len(keys), 0, -1)):
            yield leaf


def with_moved_thresholds(old: RuleSet, new: RuleSet) -> RuleSet:
    """`new`, which is `old` with other thresholds, recorded so that the same leaves count as learned."""
    if not old.learned_on:
        return new
    keys = old.candidates or ()
    renamed = {
        _of_leaf(was, keys[:count]): _of_leaf(now, keys[:count])
        for (_, was), (_, now) in zip(paths(old.tree), paths(new.tree), strict=True)
        for count in range(1, len(keys) + 1)
    }
    recorded = tuple(renamed.get(each, each) for each in _recorded(old))
    return replace(new, learned_on=replace(old.learned_on, checksums=recorded))


def was_listed(rules: RuleSet, column: str, placeholder: str) -> bool:
    """Whether learning put a placeholder in `treat_as_missing`. If it is no longer there, a person took it out."""
    return _of_placeholder(column, placeholder) in _recorded(rules)


def _recorded(rules: RuleSet) -> tuple[str, ...]:
    return rules.learned_on.checksums if rules.learned_on else ()


def _of_list(records: Records) -> str:
    return _digest(str(records.rows.fingerprints.sum()))


def _of_rules(rules: RuleSet) -> str:
    lines = format_rules(replace(rules, learned_on=None)).splitlines()[1:]
    return _digest(*(line.partition("  # ")[0] for line in lines))


def _of_leaf(path: tuple[Condition, ...], keys: tuple[Condition, ...]) -> str:
    sums = [each.measure for each in comparisons(And(path)) if isinstance(each.measure, Sum)]
    return _digest(*map(format_condition, (*path, *keys)), *(format_term(term) for each in sums for term in each.terms))


def _of_placeholder(column: str, text: str) -> str:
    return _digest(column, *as_bare(Texts.of([text])).strings())


def _digest(*texts: str) -> str:
    return hashlib.blake2b("\n".join(texts).encode(), digest_size=3).hexdigest()
