"""F1 on the test split of the ready-made pairs, with questions from the train split. Each pair is scored on its own.

A run that is interrupted goes on from its last figure.
"""

import argparse
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from alias_em.learning.learner import Learner
from alias_em.learning.loop import History
from alias_em.learning.strategies import DEFAULT_PLAN, PLANS, partition_4
from alias_em.tplm.fusion import Fusion
from alias_em.tplm.loop import ModelLoop, Schedule
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.student import Memory, Student
from benchmarks.lists import CACHE
from benchmarks.pair_sets import NO_RULES, PairSet
from benchmarks.report import heading, row

SETS = ["amazon-google", "abt-buy", "walmart-amazon", "dblp-acm", "dblp-scholar"]
THESIS_ROUNDS = range(200, 1001, 40)
_PER_ROUND = 2
_UNSURE = 0.02, 0.995


class PairLoop(ModelLoop):
    """The pool is given, so there is no list to search and no rule to draw; and the labels are taken as true."""

    rechecks = False

    def widen(self, history: History) -> None:
        pass

    def _region(self, learner: Learner, answers: Mapping) -> np.ndarray:
        """In place of the unsure leaves: the pairs that the committee is not certain of."""
        return (learner.probabilities > _UNSURE[0]) & (learner.probabilities < _UNSURE[1])


class ThesisLoop(PairLoop):
    """The model alone picks the questions and the machine labels."""

    def _teach(self, learner: Learner, answers: Mapping, machine_labels: Mapping) -> Fusion:
        self._student.learn(answers, machine_labels)
        return Fusion(1.0, 0)

    def _region(self, learner: Learner, answers: Mapping) -> np.ndarray:
        return np.ones(len(learner.pool), np.bool_)


def start(pairs: PairSet, strategy: str, seed: int, saved: Path | None, given: argparse.Namespace) -> tuple:
    plan, learner = PLANS[strategy], Learner(pairs, NO_RULES, seed)
    if given.thesis:
        from alias_em.tplm.devices import choose_device
        from benchmarks.plain_loop import PlainLoop

        student = PlainLoop(given.model or "FacebookAI/roberta-base", choose_device().name, pairs.rows, seed)
        plan = replace(plan, opening=plan.opening or partition_4, later=plan.later or partition_4)
        return ThesisLoop(learner, 4, seed, student, plan, Schedule(given.rounds, 0, len(pairs), True)), student
    model = ModelProcess(str(saved) if saved else given.model, seed)
    student = Student(model, pairs.rows, seed, saved and Memory.read(saved))
    return PairLoop(learner, _PER_ROUND, seed, student, plan, Schedule.of(given.rounds, model, True)), student


def run(name: str, strategy: str, seed: int, given: argparse.Namespace) -> Iterator[list]:
    """For each figure: the labels, the F1 of the committee, the model and both, and the model's weight."""
    settings = [name, strategy, seed, given.model or "default", "thesis" if given.thesis else "tuned", *given.rounds]
    folder = given.cache / "-".join(map(str, [*settings, "at", *given.at])).replace("/", "_")[-240:]
    progress = folder / "progress.json"
    state = json.loads(progress.read_text()) if progress.exists() else {"figures": [], "history": [], "machine": []}
    yield from state["figures"]
    if not (to_come := given.at[len(state["figures"]) :]):
        return
    pairs, history = PairSet(name), [(tuple(pair), answer) for pair, answer in state["history"]]
    saved = folder / str(len(history)) if history else None
    loop, student = start(pairs, strategy, seed, saved, given)
    loop.machine_labels = {tuple(pair): label for pair, label in state["machine"]}
    for labels in to_come:
        while len(history) < labels:
            pair, _ = loop.next_pair(history, set())
            history = [*history, (pair, bool(pairs.train_labels[pair[0] // 2]))]
        loop.learner.train(dict(history))
        fusion = loop.conclude(history)
        committee, model = (
            loop.learner.predict(pairs.score(pairs.test_left, pairs.test_left + 1)),
            student.score(pairs.test_pairs),
        )
        predictions = committee >= 0.5, model >= 0, fusion(committee, model) >= 0.5
        state["figures"].append([labels, *(f1_score(pairs.test_labels, each) for each in predictions), fusion.weight])
        folder.mkdir(parents=True, exist_ok=True)
        if not given.thesis and labels != to_come[-1]:
            student.save(folder / str(labels))
        draft = progress.with_suffix(".part")
        draft.write_text(json.dumps(state | {"history": history, "machine": list(loop.machine_labels.items())}))
        draft.replace(progress)
        for earlier in given.at[: given.at.index(labels)]:
            shutil.rmtree(folder / str(earlier), ignore_errors=True)
        yield state["figures"][-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--strategies", nargs="+", choices=list(PLANS), default=[DEFAULT_PLAN])
    parser.add_argument("--model", help="a hub name or a folder; by default the device's, or roberta-base for --thesis")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, nargs="+", help="the labels at which the model is trained")
    parser.add_argument("--at", type=int, nargs="+", default=[200, 500, 1000], help="the labels at which to score")
    parser.add_argument("--thesis", action="store_true", help="its protocol: the plain loop, 200 labels and then 40s")
    parser.add_argument("--cache", type=Path, default=CACHE / "pairs", help="delete it to measure again")
    given = parser.parse_args()
    given.at = sorted(set(given.at))
    given.rounds = sorted(given.rounds or (THESIS_ROUNDS if given.thesis else given.at))
    heading("Set", "Strategy", "Seed", "Labels", "Committee", "Model", "Fused", "Model's weight")
    for name in given.sets:
        for strategy in given.strategies:
            for seed in given.seeds:
                for labels, *scores, weight in run(name, strategy, seed, given):
                    row(name, strategy, seed, labels, *(f"{score:.3f}" for score in scores), f"{weight:.2f}")


if __name__ == "__main__":
    main()
