"""The dial from careful to generous on a list: how many pairs each notch joins, and which lie at the margin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from alias_em.editing.cluster_changes import ClusterChange, cluster_change, joined_pairs
from alias_em.editing.outcome import Outcome, Outcomes
from alias_em.editing.trial import Flips, RowPair, Trial, listed
from alias_em.rules.dial import NOTCHES, notch_words
from alias_em.rules.reach import key_notes, missing_keys, why_not_feasible
from alias_em.rules.sampling import Sampler
from alias_em.rules.text import Draft
from alias_em.rules.wording import counted
from alias_engine.language.rules import RuleSet
from alias_similarity.errors import AliasError

Way = Literal["careful", "generous"]
_TOO_SLOW = "a run would need too many comparisons"
_MISFIT = "so many pairs look like strangers that `apply` would stop"
_TOO_MANY = "so many rows match each other that the clusters cannot be previewed"


@dataclass(frozen=True)
class Margin(Flips):
    """The pairs that are first to change as the dial is turned one way, and after how many `notches`.

    If none does, that is all the notches that are left.
    """

    notches: int

    def heading(self, way: Way, exact: bool) -> str:
        """What a turn this `way` does, in words. Unless `exact`, the count is an estimate."""
        turn = f"Turning {'1 notch' if self.notches == 1 else f'{self.notches} notches'} more {way}"
        pairs = f"{'' if exact else 'about '}{counted(self.count, 'pair')}" if self.count else "none"
        return f"{turn} {'parts' if way == 'careful' else 'joins'} {pairs}"


@dataclass(frozen=True)
class Notch:
    """One setting of the dial: its `rules`, and the `pairs` of rows that end in one cluster, or are linked.

    `parts` are the pairs that a more careful turn would part first, and `joins` those that a more generous one would
    join first. Either is None where the dial ends.
    """

    rules: Draft
    pairs: int
    parts: Margin | None
    joins: Margin | None

    def margins(self, exact: bool) -> list[tuple[str, list[RowPair]]]:
        """For each way, careful first, what a turn does and some of its pairs. Unless `exact`, counts are estimates."""
        sides: list[tuple[Way, Margin | None]] = [("careful", self.parts), ("generous", self.joins)]
        return [
            (margin.heading(way, exact), margin.examples) if margin else (f"The dial goes no more {way}", [])
            for way, margin in sides
        ]


@dataclass(frozen=True, repr=False)
class Dial:
    """What each setting of the dial makes of a list. Printed, it shows the pairs at the margin of the chosen one.

    - `notches` has each `Notch` by its distance from the rules as they were: below 0 is more careful.
    - `chosen` is the notch that was asked for, and `rules` are its rules, ready to save.
    - `exact` is False if the counts are estimated from a sample.
    - `notes` say which thresholds the dial leaves alone, and why it ends early.
    """

    notches: Mapping[int, Notch]
    chosen: int
    exact: bool
    notes: list[str]

    @property
    def rules(self) -> Draft:
        return self.notches[self.chosen].rules

    def __repr__(self) -> str:
        now = self.notches[0].pairs
        lines = [f"  {'':12}{'joined pairs':>14}"]
        for turn, notch in self.notches.items():
            name, change = (notch_words(turn), f"{notch.pairs - now:+,}") if turn else ("now", "")
            lines.append(f"{'>' if turn == self.chosen else ' '} {name:12}{notch.pairs:>14,}{change:>11}".rstrip())
        lines += [] if self.exact else ["These counts are estimated from a sample."]
        lines += ["", f"The turns below start from {notch_words(self.chosen)}."] if self.chosen else []
        for heading, examples in self.notches[self.chosen].margins(self.exact):
            lines += ["", f"{heading}{':' if examples else '.'}", *listed(examples)]
        return "\n".join([*lines, *([""] if self.notes else []), *self.notes])


def survey(trial: Trial, outcomes: Outcomes, draft: Draft, chosen: int) -> Dial:
    """Try every notch of a draft's dial, to show the margin of the `chosen` one."""
    draft.dial(chosen)  # which refuses a notch that the dial lacks
    position, sampler = draft.dial_settings.position, trial.reading(draft.parsed).sampler
    drafts = {turn: draft.dial(turn) for turn in range(-NOTCHES - position, NOTCHES - position + 1)}
    keys = {turn: missing_keys(each.parsed, sampler) if turn else [] for turn, each in drafts.items()}
    saved = {turn: (each.with_candidates(keys[turn]) if keys[turn] else each).parsed for turn, each in drafts.items()}
    found, obstacles = _try_each(saved, outcomes, sampler)
    ends = (
        max((turn for turn in obstacles if turn <= 0), default=-inf),
        min((turn for turn in obstacles if turn >= 0), default=inf),
    )
    places = {turn: f"At {notch_words(turn)}" if turn else "As the rules are" for turn in obstacles if turn in ends}
    reasons = [f"{place}, {obstacles[turn]}." for turn, place in places.items()]
    if not ends[0] < chosen < ends[1]:
        raise AliasError(" ".join(["The dial cannot be set there.", *reasons]))
    found = {turn: found[turn] for turn in sorted(found) if ends[0] < turn < ends[1]}
    changes = {turn: cluster_change(found[turn], found[turn + 1]) for turn in found if turn + 1 in found}
    steps, now = {turn: change for turn, change in changes.items() if change}, joined_pairs(found[0])
    notches = {
        turn: Notch(
            drafts[turn],
            max(now + _added(steps, turn), 0),
            _margin([steps[each] for each in reversed(steps) if each < turn]),
            _margin([steps[each] for each in steps if each >= turn]),
        )
        for turn in found
    }
    notes = [*_unmoved(draft), *key_notes(keys[chosen]), *(f"The dial ends early. {each}" for each in reasons)]
    return Dial(notches, chosen, all(each.sampled is None for each in found.values()), notes)


def _try_each(
    notches: Mapping[int, RuleSet], outcomes: Outcomes, sampler: Sampler
) -> tuple[dict[int, Outcome], dict[int, str]]:
    """The outcome of each notch that has one, and the obstacle to each that cannot be offered."""
    found: dict[int, Outcome] = {}
    obstacles, last = {}, max(notches)
    if why_not_feasible(notches[last], sampler):  # each try builds indexes, so stop at the first refusal
        last = next(turn for turn in range(last + 1) if why_not_feasible(notches[turn], sampler))
    for turn in range(last, min(notches) - 1, -1):  # the matches of each notch hold those of the next
        rules, looser = notches[turn], found.get(turn + 1)
        if looser and not {*(rules.candidates or ())} <= {*(looser.rules.candidates or ())}:
            looser = None
        if not looser and why_not_feasible(rules, sampler):
            obstacles[turn] = _TOO_SLOW
        elif (outcome := outcomes.quick(rules, looser)).cluster_of is None:
            obstacles[turn] = _TOO_MANY
        else:
            found[turn] = outcome
    if 0 in found and not found[0].misfit:  # or the dial is not the cause, and may be the cure
        obstacles |= {turn: _MISFIT for turn, outcome in found.items() if outcome.misfit}
    return found, obstacles


def _margin(steps: Sequence[ClusterChange]) -> Margin | None:
    """The first pairs to change along these steps. Each has the pairs that only its more generous notch joins."""
    for notches, step in enumerate(steps, 1):
        if step.joined.count or notches == len(steps):
            return Margin(step.joined.count, step.joined.examples, notches)
    return None


def _added(steps: Mapping[int, ClusterChange], turn: int) -> int:
    """How many more pairs a notch joins than notch 0. Two samples can differ by chance, so the steps are added up."""
    total = sum(steps[each].after - steps[each].before for each in range(min(turn, 0), max(turn, 0)))
    return total if turn > 0 else -total


def _unmoved(draft: Draft) -> list[str]:
    lines = (draft.source.lines[path] for path in draft.dial_settings.unmoved())
    return [
        f"The dial leaves line {line} alone, as no move of it only joins pairs or only parts them." for line in lines
    ]
