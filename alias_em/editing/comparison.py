"""What changes when one set of rules takes the place of another."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.dataset import read_tables
from alias_em.data.locations import default_folder
from alias_em.editing.cluster_changes import ClusterChange, cluster_change
from alias_em.editing.outcome import Outcome, Outcomes
from alias_em.editing.overruling import Overruled, overruled, why_unchanged
from alias_em.editing.trial import EXAMPLES, Flips, RowPair, Trial, listed
from alias_em.editing.verdicts import Compared, Verdicts, duplicate_pairs
from alias_em.project.folder import Project
from alias_em.rules.text import Rules, as_rules
from alias_em.rules.wording import counted
from alias_em.terminal.progress import reporter_for
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords

NO_CLUSTERS = "So many rows match each other that the clusters cannot be previewed. `diff` works them out in full."


@dataclass(frozen=True, repr=False)
class Diff:
    """What changes between two sets of rules: in the final clusters or links, and in the verdicts behind them.

    - `clusters` counts the pairs of rows that end together, `before` and `after`, and has those `joined` and `parted`.
      It is None if a preview cannot work them out quickly.
    - `overruled` says what holds pairs that the edit reaches as they were. `unchanged` says why, if no cluster changes.
    - `before` and `after` count the pairs that each set of rules calls duplicates, before answers and clustering.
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
    clusters: ClusterChange | None = None
    overruled: list[Overruled] = field(default_factory=list)
    unchanged: str | None = None

    def __repr__(self) -> str:
        held = [f"  {'' if self.exact else 'about '}{each}" for each in self.overruled]
        parts = [
            self._in_the_end(),
            ["Overruled, or with no effect:", *held] if held else [],
            self._in_verdicts(),
            self._on_answers(),
            [self.text or "The two texts are the same."],
            [*self.notes, *filter(None, [self.problem])],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _about(self, count: int) -> str:
        return f"{'about ' * bool(count and not self.exact)}{count:,}"

    def _in_the_end(self) -> list[str]:
        if (change := self.clusters) is None:
            return [NO_CLUSTERS]
        lines = [f"Pairs joined in the end: {self._about(change.before)} before, {self._about(change.after)} after."]
        if self.unchanged:
            return [*lines, f"Nothing changes. {self.unchanged}"]
        for flips, how in ((change.joined, "Newly joined"), (change.parted, "Parted")):
            lines += [f"{how}: {self._about(flips.count)}", *listed(flips.examples)]
        return lines

    def _in_verdicts(self) -> list[str]:
        lines = [f"Duplicate pairs: {self._about(self.before)} before, {self._about(self.after)} after."]
        for flips, verdict in ((self.gained, "duplicates"), (self.lost, "distinct")):
            lines += [f"Become {verdict}: {self._about(flips.count)}", *listed([] if self.clusters else flips.examples)]
        return ["In the rules' own verdicts, before answers and clustering:", *(f"  {line}" for line in lines)]

    def _on_answers(self) -> list[str]:
        if not self.answers:
            return []
        lines = [f"The new rules agree with {self.agreeing:,} of your {counted(self.answers, 'answer')}."]
        for pairs, change in ((self.now_disagree, "disagree"), (self.now_agree, "agree")):
            lines += [f"Answers that now {change}: {len(pairs):,}", *listed(pairs[:EXAMPLES])] if pairs else []
        return lines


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
    """Run two sets of rules on a list, and compare the final clusters and every verdict.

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
        outcomes = Outcomes(Trial(read_tables(data, right, encoding), opened, id, as_list(ignore)))
        return compare(outcomes.exact(before), outcomes.exact(after), changed_lines(*texts))


def changed_lines(old: Rules, new: Rules) -> str:
    """A unified diff of two rules' texts."""
    lines = difflib.unified_diff(old.text.splitlines(), new.text.splitlines(), old.origin, new.origin, n=1, lineterm="")
    return "\n".join(lines)


def compare(old: Outcome, new: Outcome, text: str) -> Diff:
    """The `Diff` between the outcomes of two sets of rules, whose changed lines are `text`."""
    pairs, clusters = Compared.of(old, new), cluster_change(old, new)
    gained, lost, held = pairs.flips(pairs.gained), pairs.flips(pairs.lost), overruled(pairs)
    # Two samples can differ by chance, so the new total is the old one with the flips.
    before = max(duplicate_pairs(old), lost.count)
    is_unchanged = clusters and not (clusters.joined.count or clusters.parted.count)
    rows, duplicate = new.answered_rows, new.labels.duplicate
    agreed, agrees = (Verdicts(each, *rows.T).duplicate == duplicate for each in (old, new))
    now_disagree, now_agree = (
        [
            RowPair.of(new.reading.dataset, rows[at].min(), rows[at].max(), bool(duplicate[at]))
            for at in np.flatnonzero(mask)
        ]
        for mask in (agreed & ~agrees, agrees & ~agreed)
    )
    return Diff(
        before=before,
        after=before + gained.count - lost.count,
        gained=gained,
        lost=lost,
        exact=old.sampled is None and new.sampled is None,
        now_disagree=now_disagree,
        now_agree=now_agree,
        answers=len(duplicate),
        agreeing=int(agrees.sum()),
        text=text,
        problem=new.misfit,
        clusters=clusters,
        overruled=held,
        unchanged=why_unchanged(pairs, bool(held)) if is_unchanged else None,
    )
