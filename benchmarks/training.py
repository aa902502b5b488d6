"""Seconds for a round of training, and pairs scored a second, beside the plain loop on the same model and device.

The round takes the answers from 460 to 500. The plain loop would take minutes on a CPU, so its first steps are timed
and the rest are taken to be as fast.
"""

import argparse
import math
import time
from collections.abc import Callable

import numpy as np
import transformers

from alias_em.tplm.process import ModelProcess
from alias_em.tplm.student import Student
from benchmarks.pair_sets import PairSet
from benchmarks.plain_loop import BATCH, EPOCHS, PlainLoop
from benchmarks.report import heading, row

ANSWERS, ROUND, OPENING = 500, 40, 100


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def measure(name: str, model: ModelProcess, steps: int, scored: int) -> None:
    pairs = PairSet(name)
    drawn = np.random.default_rng(0).permutation(len(pairs))[: 2 * ANSWERS - OPENING].tolist()
    labels = [((2 * place, 2 * place + 1), bool(pairs.train_labels[place])) for place in drawn]
    answers, machine_labels, test = dict(labels[:ANSWERS]), dict(labels[ANSWERS:]), pairs.test_pairs[:scored]

    model.load(model.name, 0)
    student = Student(model, pairs.rows, 0)
    first = seconds(student.learn, dict(labels[:OPENING]), {})
    # What a round costs depends on how many answers are new, and not on how well the others were learned.
    student.memory.taught |= {student.key(pair): answer for pair, answer in labels[: ANSWERS - ROUND]}
    tuned, tuned_rate = seconds(student.learn, answers, machine_labels), len(test) / seconds(student.score, test)

    loop = PlainLoop(model.name, model.device, pairs.rows, 0)
    loop.learn(answers, {}, most_steps=steps + 1)
    plain = np.diff(loop.step_ends).mean() * EPOCHS * math.ceil(ANSWERS / BATCH)
    plain_rate = len(test) / seconds(loop.score, test)
    training = f"{first:.1f}", f"{tuned:.1f}", f"{plain:.0f}", f"{plain / tuned:.0f}x"
    row(name, *training, f"{tuned_rate:.0f}", f"{plain_rate:.0f}", f"{tuned_rate / plain_rate:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["amazon-google", "abt-buy", "walmart-amazon"])
    parser.add_argument("--model", help="a hub name or a folder; by default the device's")
    parser.add_argument("--steps", type=int, default=8, help="how many of the plain loop's 384 to time")
    parser.add_argument("--scored", type=int, default=400, help="how many test pairs to score")
    given = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = ModelProcess(given.model)
    print(f"{model.name} on {model.device}. The plain round is worked out from {given.steps} steps.")
    heading("Set", "First round, s", "Round, s", "Plain round, s", "Ratio", "Pairs/s", "Plain pairs/s", "Ratio")
    for name in given.sets:
        measure(name, model, given.steps, given.scored)


if __name__ == "__main__":
    main()
