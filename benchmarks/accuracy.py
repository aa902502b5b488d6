"""Pairwise F1 on the public lists with no option set, and our errors as a share of the best peer's."""

import argparse
import statistics
from collections.abc import Callable

import numpy as np

import alias_em
from alias_em.data.truth import truth_oracle
from alias_em.project.folder import Project
from benchmarks.lists import Listing, generated, public_lists
from benchmarks.report import heading, row

# The better of Splink 5.0.0 and dedupe 3.0.3. docs/benchmarks.md says how they were set up.
BEST_PEER = {
    "cora": 0.875,
    "restaurants": 0.936,
    "chicago-sites": 0.935,
    "febrl3": 0.998,
    "historical-50k": 0.828,
    "musicbrainz-20k": 0.977,
    "abt-buy": 0.942,
    "dblp-acm": 0.991,
}
LOWEST_RATIO = 0.2
# The sum of character TF-IDF and all-MiniLM-L6-v2, with no labels and the best cut-off in hindsight, where it applies.
HARD_SETS = {
    "agencies": 0.724,
    "parties": 0.598,
    "stadiums": 0.542,
    **dict.fromkeys(["amazon-google", "shopee", "citations-haematology", "citations-respiratory", "senzing"], ""),
}


def learned(listing: Listing, labels: int, seed: int, wrong: float = 0.0) -> alias_em.Session:
    """Each answer is wrong with the given chance, a repeated question's too."""
    options = {"id": "id", "seed": seed, "many_to_one": listing.many_to_one, "quiet": True}
    session = alias_em.Session(*listing.files, project=Project(None), **options)
    truthful, random = truth_oracle(listing.truth, session.dataset), np.random.default_rng([seed, 1])
    session.ask(lambda question: truthful(question) != (random.random() < wrong), labels)
    session.finish()
    return session


def f1(listing: Listing, **options: object) -> float:
    return alias_em.evaluate(alias_em.apply(*listing.files, id="id", quiet=True, **options), listing.truth).f1


def f1_alone(listing: Listing, session: alias_em.Session) -> float:
    """The F1 of the rules with no answer in force, on the pairs that were not asked about."""
    result = alias_em.apply(*listing.files, id="id", rules=session.project.rules(), project=Project(None), quiet=True)
    found, truthful = alias_em.evaluate(result, listing.truth), truth_oracle(listing.truth, session.dataset)
    correct, both = found.correct_pairs, found.predicted_pairs + found.true_pairs
    for (left, right), _ in session.answers():
        ids = map(session.dataset.id_of, (left, right))
        true = truthful(alias_em.Question({}, {}, *ids, 0.5, 0, (left, right)))
        joined = bool(result.cluster_ids[left] == result.cluster_ids[right])
        correct, both = correct - (true and joined), both - true - joined
    return 2 * correct / both


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*BEST_PEER, *HARD_SETS], help="or customers, products")
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--wrong", type=float, default=0.0, help="the share of answers that are wrong")
    parser.add_argument("--alone", action="store_true", help="leave out the answers, and the pairs that they are about")
    given = parser.parse_args()
    lists = public_lists()

    def scores_of(name: str) -> list[float]:
        listing = lists.get(name) or generated(name, 1_000_000)
        sessions = (learned(listing, given.labels, seed, given.wrong) for seed in range(given.seeds))
        return [f1_alone(listing, each) if given.alone else f1(listing, project=each.project) for each in sessions]

    if names := [name for name in given.sets if name in BEST_PEER]:
        beside_peers(names, scores_of)
    if names := [name for name in given.sets if name not in BEST_PEER]:
        heading("Hard set", "Peer without labels", "Mean F1", "Lowest seed")
        for name in names:
            scores = scores_of(name)
            row(name, HARD_SETS.get(name, ""), f"{statistics.mean(scores):.3f}", f"{min(scores):.3f}")


def beside_peers(names: list[str], scores_of: Callable[[str], list[float]]) -> None:
    heading("Set", "Best peer", "Mean F1", "Lowest seed", "Errors / the peer's")
    means, ratios = [], []
    for name in names:
        scores = scores_of(name)
        means.append(statistics.mean(scores))
        ratios.append((1 - means[-1]) / (1 - BEST_PEER[name]))
        row(name, BEST_PEER[name], f"{means[-1]:.3f}", f"{min(scores):.3f}", f"{ratios[-1]:.2f}")
    overall = statistics.geometric_mean(max(ratio, LOWEST_RATIO) for ratio in ratios)
    row("mean", "", f"{statistics.mean(means):.3f}", "", f"{overall:.2f}")


if __name__ == "__main__":
    main()
