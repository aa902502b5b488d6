"""ALIAS's claim: F1 against the number of labels, for pairs chosen actively and at random."""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import alias_em
from alias_em.data.dataset import Dataset, read_tables
from alias_em.data.truth import entities, truth_oracle
from alias_em.learning.distil import distil
from alias_em.learning.features import default_calls
from alias_em.learning.learner import Learner
from alias_em.learning.pool import Pool
from alias_em.project.folder import Project
from alias_engine.language.printer import format_rules
from alias_engine.language.rules import Leaf, RuleSet
from alias_similarity.runtime.arrays import ids
from benchmarks.accuracy import f1
from benchmarks.lists import Listing, public_lists
from benchmarks.report import heading, row

SETS = ("cora", "restaurants", "chicago-sites")
ACTIVE, RANDOM = (10, 30, 100, 300), (30, 100, 300, 1000, 7000)
Curves = dict[str, dict[int, list[float]]]


def active(listing: Listing, seed: int) -> Iterator[tuple[int, alias_em.Rules]]:
    session = alias_em.Session(*listing.files, id="id", seed=seed, project=Project(None), quiet=True)
    for labels in ACTIVE:
        session.ask(truth_oracle(listing.truth, session.dataset), labels)
        yield labels, session.finish()


def at_random(listing: Listing, seed: int, from_pool: bool) -> Iterator[tuple[int, alias_em.Rules]]:
    """The same learner, given random pairs: of all pairs, as in the paper, or of its pool of near neighbours."""
    dataset, random = Dataset(read_tables(listing.files[0], None, None), "id"), np.random.default_rng(seed)
    records = dataset.infer_records(RuleSet(Leaf("distinct", 0)))
    base, pool = RuleSet(Leaf("distinct", 0), records.schema), Pool(records, default_calls(records, []), None, seed)
    learner, entity = Learner(pool, base, seed), entities(listing.truth, dataset.tables, "id")[records.rows.first_rows]
    left, right = (pool.left, pool.right) if from_pool else map(ids, np.triu_indices(len(records), 1))
    drawn = random.choice(len(left), max(RANDOM), replace=False)
    for labels in RANDOM:
        pairs = zip(left[drawn[:labels]].tolist(), right[drawn[:labels]].tolist(), strict=True)
        answers = {(a, b): bool(entity[a] == entity[b]) for a, b in pairs}
        rules = distil(learner.snapshot(), answers, seed).rules if any(answers.values()) else base
        yield labels, alias_em.Rules(format_rules(rules))


def curves_of(listing: Listing, seeds: int) -> Curves:
    """The rules alone are scored: with 7,000 labels binding it, a result would be partly given."""
    curves: Curves = defaultdict(lambda: defaultdict(list))
    for seed in range(seeds):
        for name, learned in {
            "active": active(listing, seed),
            "random near neighbours": at_random(listing, seed, from_pool=True),
            "random pairs": at_random(listing, seed, from_pool=False),
        }.items():
            for labels, rules in learned:
                curves[name][labels].append(f1(listing, rules=rules))
    return curves


def plot(results: dict[str, Curves], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, (title, curves) in zip(figure.subplots(1, len(results), sharey=True), results.items(), strict=True):
        for name, points in curves.items():
            axes.plot(list(points), list(map(statistics.mean, points.values())), marker="o", label=name)
        axes.set(title=title, xscale="log", xlabel="labelled pairs")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("F1")
    figure.axes[0].legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--plot", type=Path, default=Path("docs/images/label-curves.png"))
    given, results, counts = parser.parse_args(), {}, sorted({*ACTIVE, *RANDOM})
    heading("Set", "Pairs chosen", *(f"{count:,}" for count in counts))
    for name in SETS:
        results[name] = curves_of(public_lists()[name], given.seeds)
        for way, points in results[name].items():
            row(name, way, *(f"{statistics.mean(points[count]):.3f}" if count in points else "" for count in counts))
    plot(results, given.plot)


if __name__ == "__main__":
    main()
