"""How often an audit's 95% intervals cover the true precision and recall, with the truth answering."""

import argparse

import numpy as np

import alias_em
from alias_em.auditing.strata import stratify
from alias_em.auditing.survey import Survey
from alias_em.data.truth import entities
from benchmarks.accuracy import BEST_PEER, learned
from benchmarks.lists import Listing, public_lists
from benchmarks.report import heading, row

NARROW = 0.1


def audits(listing: Listing, training: int, seed: int, answers: int, runs: int) -> list[list[float]]:
    """For each audit of one result: the true precision, whether it was covered, and the width; then so for recall."""
    result = alias_em.apply(*listing.files, id="id", project=learned(listing, training, seed).project, quiet=True)
    real, strata = alias_em.evaluate(result, listing.truth), stratify(result.run)
    entity, found = entities(listing.truth, result.dataset.tables, "id"), []
    for run in range(runs):
        survey = Survey(strata, seed * runs + run)
        while len(survey.answers) < answers and (draw := survey.next_draw()):
            survey.record(draw, bool(entity[draw.rows[0]] == entity[draw.rows[1]]))
        estimates = zip((real.precision, real.recall), survey.estimates()[:2], strict=True)
        found.append(
            [x for true, each in estimates for x in (true, each.low <= true <= each.high, each.high - each.low)]
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(BEST_PEER))
    parser.add_argument("--training", type=int, default=100, help="answers that the rules are learned from")
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--seeds", type=int, nargs="+", default=[5, 6, 7], help="one set of rules for each")
    parser.add_argument("--runs", type=int, default=50, help="audits of each set of rules")
    given = parser.parse_args()
    heading("Set", "Precision", "Covered", "Mean width", f"Width at most {NARROW}", "Recall", "Covered", "Mean width")
    lists = public_lists()
    for name in given.sets:
        found = np.vstack(
            [audits(lists[name], given.training, seed, given.answers, given.runs) for seed in given.seeds]
        )
        cells = [f"{mean:{style}}" for mean, style in zip(found.mean(axis=0), [".3f", ".0%", ".3f"] * 2, strict=True)]
        row(name, *cells[:3], f"{np.mean(found[:, 2] <= NARROW):.0%}", *cells[3:])


if __name__ == "__main__":
    main()
