"""Why one pair came out as it did."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from alias_em.applying.causes import Cause, Causes
from alias_em.applying.tally import Tally, tally
from alias_em.data.dataset import Dataset
from alias_em.rules.edits import parts_of
from alias_em.rules.points_wording import score_state
from alias_em.rules.wording import Kinds, condition_words, is_yes_no, subject_words
from alias_engine.execution import Run
from alias_engine.language.printer import format_condition, format_leaf, format_measure, format_term
from alias_engine.language.rules import DUPLICATE_FROM, Condition, Leaf, Split, Sum, as_key, comparisons
from alias_engine.matching.batch import Batch
from alias_engine.matching.judge import Judge
from alias_similarity.runtime.arrays import Ids, ids
from alias_similarity.similarity import Call

_REASONS = {
    "identical": "the rows are identical",
    "always": "they meet an `always` condition",
    "never": "they meet a `never` condition",
    "within": "they are not in one `within` group",
    "candidates": "they meet none of the `candidates`",
    "blank": "one of them is blank",
}


@dataclass(frozen=True)
class Step:
    """One condition on a pair's way through the rules, with the scores that decided it."""

    condition: str
    holds: bool
    scores: Mapping[str, float | None]  # None where a value is missing
    words: str = ""  # the condition in plain words
    found: tuple[str, ...] = ()  # ... and the scores, unless those words give them


@dataclass(frozen=True)
class Reranked:
    """What `--rerank` says of a pair in an unsure leaf."""

    by: str
    committee: float
    model: float | None  # None if it has no weight
    weight: float
    probability: float

    def __str__(self) -> str:
        verdict = "duplicate" if self.probability >= DUPLICATE_FROM else "distinct"
        parts = "the committee alone, as the language model has no weight"
        if self.model is not None:
            parts = f"the language model's {self.model:.3f} (weight {self.weight:g})"
            parts += f" and the committee's {self.committee:.3f}"
        return f"Re-ranking says {verdict}: probability {self.probability:g}, from {parts}."


@dataclass(frozen=True)
class Explanation:
    """The scores, conditions and answer that decided one pair.

    - `left` and `right` are the rows' values by column, and `left_id` and `right_id` are their ids.
    - `sums` holds what each term adds to each sum. `tallies` give the same in words, with the values and the total.
    - `checks` holds the conditions of `within`, `never`, `always` and `candidates` that matter to the pair.
    - `steps` are the conditions on the way down the tree, which ends at `leaf`.
    - `rule` is what decided, a leaf's line or one of the checks. `probability` and `duplicate` are its verdict.
    - `answer` is your own answer for the pair, if any, which overrules the rules.
    - `same_cluster` is None when re-ranking, or if the rules cannot run on the whole list: `too_slow` then says why.
    - `cause` says, in sentences, what joined or parted the rows against their own verdict. `through` holds the ids of
      the other rows that did.
    - `reranked` is set if re-ranking decided. `rule`, `probability` and `duplicate` are then what it says.
    """

    left_id: str
    right_id: str
    left: Mapping[str, str]
    right: Mapping[str, str]
    sums: Mapping[str, Mapping[str, float]]
    checks: Mapping[str, list[Step]]
    steps: list[Step]
    leaf: str
    rule: str
    probability: float
    duplicate: bool
    answer: bool | None
    same_cluster: bool | None
    reranked: Reranked | None = None
    too_slow: str | None = None
    tallies: tuple[Tally, ...] = ()
    cause: tuple[str, ...] = ()
    through: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"{each}\n" for each in self.tallies]
        for title, steps in {**self.checks, "The tree": self.steps}.items():
            lines.append(f"{title}:" if steps or title == "The tree" else f"{title}: none is met")
            for step in steps[: 1 if title == "candidates" else None]:  # any one of them is enough
                lines.append(f"  {'yes' if step.holds else 'no ':3}  {step.words}")
                lines += [f"       Here {'; '.join(step.found)}."] if step.found else []
        return "\n".join([*lines, f"  ->   {self.leaf}", "", *self.conclusion])

    @property
    def conclusion(self) -> list[str]:
        """The outcome in sentences: the verdict and its reason, any answer, and where the rows end up."""
        reason = _REASONS.get(self.rule, f"{self.rule} gives probability {self.probability:g}")
        verdict = self.reranked or f"The rules say {'duplicate' if self.duplicate else 'distinct'}: {reason}."
        lines = [str(verdict)]
        if self.answer is not None:
            lines.append(
                f"You answered {'duplicate' if self.answer else 'distinct'}, and your answer takes precedence."
            )
        if self.same_cluster is not None:
            lines.append(f"They end in {'the same cluster' if self.same_cluster else 'different clusters'}.")
            lines += self.cause
        if self.too_slow:
            lines.append(f"Their clusters are not known, as the rules are too slow for the whole list. {self.too_slow}")
        return lines


def explain_pair(
    dataset: Dataset,
    judge: Judge,
    rows: tuple[int, int],
    answer: bool | None,
    run: Run | None,
    rerank: Callable[[Ids, Ids], Reranked] | None = None,
) -> Explanation:
    """Explain two rows, given the user's `answer` for them and the `run` that clustered them, if any."""
    rules, kinds = judge.rules, judge.rules.schema.kinds
    batch = judge.batch(*(ids([judge.records.rows.record_of_row[row]]) for row in rows))
    checks = {"within": [_step(batch, rules.within, kinds)]} if rules.within else {}
    for name, conditions in (("never", rules.never), ("always", rules.always)):
        if conditions:
            checks[name] = [step for step in (_step(batch, condition, kinds) for condition in conditions) if step.holds]
    if rules.candidates:
        checks["candidates"] = [_key_step(batch, key, kinds) for key in rules.candidates if batch.holds(as_key(key))[0]]
    steps, asked, node = [], [], rules.tree
    while isinstance(node, Split):
        steps.append(_step(batch, node.condition, kinds))
        asked += comparisons(node.condition)
        node = node.yes if steps[-1].holds else node.no
    asked += [each for check in (rules.within, *rules.never, *rules.always) if check for each in comparisons(check)]
    totals = dict.fromkeys(each.measure for each in asked if isinstance(each.measure, Sum))
    sums = {
        total.name: {
            format_term(term).removeprefix("+ "): float(batch.scores(Sum("", (term,)))[0]) for term in total.terms
        }
        for total in totals
    }
    outcome = judge.outcomes[judge.decide(batch)[0]]
    if reranked := rerank(batch.left, batch.right) if rerank and outcome.verdict == "unsure" else None:
        outcome = Leaf("unsure", reranked.probability, reranked.by)
    left, right = map(dataset.row, rows)
    cause = Causes(dataset, run, rows).find(outcome, answer) if run else Cause()
    return Explanation(
        dataset.id_of(rows[0]),
        dataset.id_of(rows[1]),
        left,
        right,
        sums,
        checks,
        steps,
        leaf=f"{format_leaf(node)} at {node.name}",
        rule=outcome.name,
        probability=outcome.probability,
        duplicate=outcome.probability >= DUPLICATE_FROM,
        answer=answer,
        same_cluster=None if run is None else bool(run.clusters.of_row[rows[0]] == run.clusters.of_row[rows[1]]),
        reranked=reranked,
        tallies=tuple(tally(total, asked, batch, (left, right), kinds) for total in totals),
        cause=cause.sentences,
        through=tuple(map(dataset.id_of, cause.rows)),
    )


def _key_step(batch: Batch, key: Condition, kinds: Kinds) -> Step:
    step, block = _step(batch, key, kinds), ", or in one block of a larger group"
    return step if step.holds else Step(step.condition + block, True, step.scores, step.words + block, step.found)


def _step(batch: Batch, condition: Condition, kinds: Kinds) -> Step:
    scores = {}
    words, holds = condition_words(condition, kinds), bool(batch.holds(condition)[0])
    for measure in dict.fromkeys(each.measure for each in comparisons(condition)):
        score = float(batch.scores(measure)[0])
        if np.isnan(score) or not is_yes_no(measure):
            scores[format_measure(measure)] = None if np.isnan(score) else score
    found = [
        f"{subject_words(call)} {score_state(call, float(batch.scores(call)[0]), kinds)}"
        for call in (each.measure for each in parts_of(condition))
        if isinstance(call, Call)  # a sum has its tally
    ]
    is_news = not (holds and all(each in words for each in found))
    return Step(format_condition(condition), holds, scores, words, tuple(dict.fromkeys(found)) * is_news)
