"""What changes when one set of rules takes the place of another."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.dataset import read_tables
from alias_em.data.locations import default_folder
from alias_em.editing.trial import Reading, RowPair, Trial
from alias_em.project.folder import Project
from alias_em.rules.text import Rules, as_rules
from alias_em.rules.wording import counted
from alias_em.terminal.progress import reporter_for
from alias_engine.language import rules as engine
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import find_matches
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Ids, Mask, Scores, ids
from alias_similarity.runtime.keywords import checks_keywords

EXAMPLES = 5
_Pairs = tuple[Batch, Scores]  # with the pairs of rows that each stands for


@dataclass(frozen=True)
class Flips:
    """The pairs whose verdict changes in one direction: how many, and some examples."""

    count: int
    examples: list[RowPair]


@dataclass(frozen=True, repr=False)
class Diff:
    """What changes between two sets of rules, in pairs of rows called duplicates before answers and clustering.

    - `before` and `after` count the duplicate pairs under the old rules and the new.
    - `gained` and `lost` are the pairs that become duplicates and that become distinct.
    - `exact` is False if the counts are estimated from a sample.
    - `answers` counts the answered pairs, and `agreeing` those that the new rules agree with.
    - `now_agree` are the answers that only the new rules agree with, and `now_disagree` those that only the old did.
    - `text` is the changed lines, as a unified diff.
    - `notes` say what saving would add, and `problem` why the new rules cannot be run, if they cannot.
    """

    before: int
    after: int
    gained: Flips
    lost: Flips
    exact: bool
    now_disagree: list[RowPair]
    now_agree: list[RowPair]
    answers: int
    agreeing: int
    text: str
    notes: list[str] = field(default_factory=list)
    problem: str | None = None

    def __repr__(self) -> str:
        about = "" if self.exact else "about "
        lines = [self.text or "The two texts are the same.", ""]
        lines.append(f"Duplicate pairs: {about}{self.before:,} before, {about}{self.after:,} after.")
        for flips, verdict in ((self.gained, "duplicates"), (self.lost, "distinct")):
            lines += [f"Become {verdict}: {about if flips.count else ''}{flips.count:,}", *_listed(flips.examples)]
        if self.answers:
            lines.append(f"The new rules agree with {self.agreeing:,} of your {counted(self.answers, 'answer')}.")
            for pairs, change in ((self.now_disagree, "disagree"), (self.now_agree, "agree")):
                lines += [f"Answers that now {change}: {len(pairs):,}", *_listed(pairs[:EXAMPLES])] if pairs else []
        return "\n".join([*lines, *self.notes, *filter(None, [self.problem])])


@checks_keywords
def diff(
    data: Any,
    old: Rules | Location | int,
    new: Rules | Location | int | None = None,
    *,
    right: Any = None,
    project: Location | None = None,
    id: str | None = None,
    ignore: str | Iterable[str] = (),
    functions: Any = (),
    encoding: str | None = None,
    quiet: bool = False,
) -> Diff:
    """Run two sets of rules on a list, and compare every pair.

    `data` is the list, and `right` the second one of a link. `old` and `new` are rules, their text or file, or the
    number of one of the project's versions. By default, `new` is its current rules. The other options are `apply`'s.
    """
    opened, own = Project(project or default_folder(data)), as_functions(functions)
    texts = [
        opened.version(each).rules if isinstance(each, int) else as_rules(each)
        for each in (old, opened.require_rules() if new is None else new)
    ]
    before, after = (opened.parse(text, own) for text in texts)
    if right is None and (before.link or after.link):
        raise AliasError("These rules link two lists. Name the second list too.")
    with reporter_for(quiet).step("Comparing the rules"):
        trial = Trial(read_tables(data, right, encoding), opened, id, as_list(ignore))
        return compare(trial, before, after, changed_lines(*texts), exact=True)


def changed_lines(old: Rules, new: Rules) -> str:
    """A unified diff of two rules' texts."""
    lines = difflib.unified_diff(old.text.splitlines(), new.text.splitlines(), old.origin, new.origin, n=1, lineterm="")
    return "\n".join(lines)


def compare(trial: Trial, before: engine.RuleSet, after: engine.RuleSet, text: str, exact: bool) -> Diff:
    """The `Diff` of two sets of rules, whose changed lines are `text`. Unless `exact`, pairs may be sampled."""
    readings = trial.reading(before), trial.reading(after)
    judges = Judge(before, readings[0].records), Judge(after, readings[1].records)
    totals, flips, sampled = [], [], False
    for own, other in ((0, 1), (1, 0)):
        if exact:
            matches = find_matches(judges[own], engine.DUPLICATE_FROM).matches
            batch = Batch(readings[own].records, matches.left, matches.right)
            weights = matches.row_pairs(readings[own].records.rows.weights).astype(np.float64)
        else:
            sample = readings[own].sampler.sample(judges[own].rules)
            kept, sampled = _joins(judges[own], sample.outcomes(judges[own])), sampled or not sample.exact
            batch = Batch(readings[own].records, sample.batch.left[kept], sample.batch.right[kept])
            weights = sample.weights[kept]
        totals.append(round(weights.sum()))
        if readings[0] is readings[1]:  # a sample remembers its scores
            outcomes = judges[other].decide(batch) if exact else sample.outcomes(judges[other])[kept]
            rejected = np.flatnonzero(~_joins(judges[other], outcomes))
            flips.append(Flips(round(weights[rejected].sum()), readings[own].examples(batch, rejected, EXAMPLES)))
        else:
            flips.append(_rejected((batch, weights), readings[own], judges[other]))
    answered, duplicate = trial.answers(readings[1])
    rows = [readings[1].records.rows.first_rows[side] for side in (answered.left, answered.right)]
    agreed, agrees = (_accepts(judge, _of_rows(judge, *rows)) == duplicate for judge in judges)
    now_disagree, now_agree = (
        [readings[1].pair(answered.left[at], answered.right[at], bool(duplicate[at])) for at in np.flatnonzero(mask)]
        for mask in (agreed & ~agrees, agrees & ~agreed)
    )
    # Two samples can differ by chance, so the new total is the old one with the flips.
    total = totals[0] + flips[1].count - flips[0].count
    counts = len(duplicate), int(agrees.sum())
    return Diff(totals[0], total, flips[1], flips[0], not sampled, now_disagree, now_agree, *counts, text)


def _accepts(judge: Judge, batch: Batch) -> Mask:
    return _joins(judge, judge.decide(batch))


def _joins(judge: Judge, outcomes: Ids) -> Mask:
    return np.asarray(judge.probabilities >= engine.DUPLICATE_FROM)[outcomes]


def _of_rows(judge: Judge, left: Ids, right: Ids) -> Batch:
    record_of = judge.records.rows.record_of_row
    return judge.batch(ids(record_of[left]), ids(record_of[right]))


def _rejected(pairs: _Pairs, reading: Reading, judge: Judge) -> Flips:
    """Those of one reading's pairs that other rules reject. Rows that are one record here may be several there."""
    import pandas as pd

    (batch, weights), here = pairs, reading.records.rows
    rows = pd.DataFrame({"here": here.record_of_row, "there": judge.records.rows.record_of_row}).reset_index()
    kinds = rows.groupby(["here", "there"])["index"].agg(row="first", last="last", rows="size").reset_index()
    table = pd.DataFrame({"a": batch.left, "b": batch.right, "weight": weights})
    table = table.merge(kinds, left_on="a", right_on="here").merge(kinds, left_on="b", right_on="here")
    table = table[(table.a != table.b) | (table.row_x < table.last_y) & (table.row_x <= table.row_y)]
    alone = table.row_x == table.row_y
    covered = np.where(alone, table.rows_x * (table.rows_x - 1) / 2, table.rows_x * table.rows_y)
    shares = table.weight * covered / pd.Series(covered, table.index).groupby([table.a, table.b]).transform("sum")
    left, right = table.row_x.to_numpy(), np.where(alone, table.last_y, table.row_y)
    rejected = np.flatnonzero(~_accepts(judge, _of_rows(judge, left, right)))
    shown = rejected[:: len(rejected) // EXAMPLES + 1]
    examples = [RowPair.of(reading.dataset, left[at], right[at]) for at in shown]
    return Flips(round(shares.to_numpy()[rejected].sum()), examples)


def _listed(pairs: Iterable[RowPair]) -> list[str]:
    lines = []
    for pair in pairs:
        answer = "" if pair.answer is None else f"  (you said {'yes' if pair.answer else 'no'})"
        width = max(len(pair.left_id), len(pair.right_id))
        for mark, name, values in (("/", pair.left_id, pair.left), ("\\", pair.right_id, pair.right)):
            text = " | ".join(" ".join(value.split()) for value in values.values())
            lines.append(f"  {mark} {name:{width}}  {text[:120]}{'…' * (len(text) > 120)}{answer * (mark == '/')}")
    return lines
