"""Kills a process at random moments while it labels, saves and applies, and checks that no work is lost."""

import argparse
import multiprocessing
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

import alias_em
from alias_em.data.truth import truth_oracle
from alias_em.project.folder import Project, Settings
from alias_em.project.label_store import Label
from alias_engine.io.files import read_file, write_file
from benchmarks import report
from benchmarks.generators import customers

ROWS = 2000
RULES = [
    alias_em.Rules(f"format = 1\n{'# a long file takes longer to write' * 2000}\n{tree}\n")
    for tree in ("distinct()", 'if same("dob", "zip"):\n    duplicate()\nelse:\n    distinct()')
]
OUTPUTS = ["out.csv", "out.parquet", "out.jsonl.gz"]
Acknowledge = Callable[[object], None]


class LostWorkError(Exception):
    pass


def require(holds: bool, failure: str) -> None:
    if not holds:
        raise LostWorkError(failure)


def label(folder: Path, acknowledge: Acknowledge) -> None:
    """Answers questions, going on from where the last process was killed."""
    session = alias_em.Session(folder / "list.csv", id="id", project=folder / "label.alias", quiet=True)
    oracle = truth_oracle(folder / "truth.csv", session.dataset)
    while question := session.question():
        session.answer(answer := oracle(question))
        acknowledge(Label.about(session.dataset, question.rows, bool(answer), "answer"))


def save(folder: Path, acknowledge: Acknowledge) -> None:
    """Does nothing but save to a project, so that many kills fall inside a write."""
    project = Project(folder / "save.alias")
    for turn in count(len(project.labels.all())):
        project.remember(replace(Settings(), id=str(turn)))
        project.save_rules(RULES[turn % 2])
        project.labels.add(answer := Label({"turn": str(turn)}, {"note": "x" * 9000}, True, "answer"))
        acknowledge(answer)


def apply(folder: Path, acknowledge: Acknowledge) -> None:
    for turn in count():
        result = alias_em.apply(folder / "list.csv", id="id", rules=RULES[turn % 2], quiet=True)
        for name in OUTPUTS:
            result.write(folder / name)
        acknowledge(turn)


def work(job: Callable[[Path, Acknowledge], None], folder: Path, pipe: Connection) -> None:
    job(folder, pipe.send)


class Soak:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self._random = folder, random.Random(seed)
        for table, name in zip(customers.generate(ROWS, seed=1), ("list.csv", "truth.csv"), strict=True):
            write_file(table, folder / name)
        results = [alias_em.apply(folder / "list.csv", id="id", rules=each, quiet=True) for each in RULES]
        self._whole = {name: [self._written(each, name) for each in results] for name in OUTPUTS}
        self._held: dict[str, list[Label]] = {"label": [], "save": []}
        # Each worker is forked from a process that has only done the imports.
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(
            ["alias_em.api", "alias_em.learning.session", "sklearn.ensemble", "numba"]
        )

    def kill(self, job: Callable[[Path, Acknowledge], None]) -> Counter[str]:
        """Start the job, kill it within a step or two of its first, and check what it left."""
        ours, theirs = self._processes.Pipe(duplex=False)
        worker = self._processes.Process(target=work, args=(job, self.folder, theirs))
        worker.start()
        theirs.close()
        try:
            steps, start = [ours.recv()], time.perf_counter()
            steps += [ours.recv(), ours.recv()]
            time.sleep(self._random.uniform(0, min(time.perf_counter() - start, 0.5)))
        finally:
            worker.kill()
        with suppress(EOFError, OSError):
            while True:
                steps.append(ours.recv())
        worker.join()
        require(worker.exitcode == -9, f"The worker ended by itself, with {worker.exitcode}.")
        unfinished = [*self.folder.rglob(f".*.{worker.pid}-*.part"), *self.folder.glob(f"{job.__name__}.*/*-journal")]
        if job is apply:
            self.check_outputs()
        else:
            self._check_project(job.__name__, steps)
        return Counter(kills=1, steps=len(steps), mid_write=int(bool(unfinished)))

    def _written(self, result: alias_em.Result, name: str) -> object:
        result.write(self.folder / name)
        return read_file(self.folder / name)

    def check_outputs(self) -> None:
        for name, whole in self._whole.items():
            require(read_file(self.folder / name) in whole, f"{name} is neither the old output nor the new.")

    def _check_project(self, name: str, acknowledged: list[Label]) -> None:
        project, expected = Project(self.folder / f"{name}.alias"), self._held[name] + acknowledged
        self._held[name] = stored = project.labels.all()
        # One more may have been saved in the moment before it would have been acknowledged.
        require(expected in (stored, stored[:-1]), f"{len(expected)} answers were given, and {len(stored)} are kept.")
        if name == "save":
            every = [project.require_rules(), *(version.rules for version in project.versions())]
            require(all(rules in RULES for rules in every), "A rules file is neither the old one nor the new.")


def soak(folder: Path, kills_each: int, seed: int = 0) -> dict[str, Counter[str]]:
    run = Soak(folder, seed)
    return {job.__name__: sum((run.kill(job) for _ in range(kills_each)), Counter()) for job in (label, save, apply)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=40, help="for each of the three jobs")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = soak(Path(folder), given.kills, given.seed)
    report.heading("Job", "Kills that lost nothing", "Of them, inside a write", "Steps acknowledged")
    for job, each in counts.items():
        report.row(job, each["kills"], each["mid_write"], each["steps"])


if __name__ == "__main__":
    main()
