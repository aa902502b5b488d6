"""Wrong and missed pairs on a whole list: by the rules, re-ranked by the committee alone, and by `--rerank`."""

import argparse
import tempfile
from pathlib import Path

import alias_em
from alias_em.applying.job import Job
from alias_em.tplm.reranker import Reranker
from alias_engine.execution import run
from alias_engine.matching.reranking import PairScorer
from benchmarks.lists import Listing, public_lists
from benchmarks.report import heading, row


def errors(result: alias_em.Result, listing: Listing) -> str:
    found = alias_em.evaluate(result, listing.truth)
    return f"{found.predicted_pairs + found.true_pairs - 2 * found.correct_pairs} (F1 {found.f1:.3f})"


def compare(listing: Listing, project: Path) -> list[object]:
    job = Job(*[*listing.files, None][:2], project=project)
    reranker = Reranker(job.project, job.records, [], job.reporter)
    alone = run(job.rules, job.records, job.labels, scorer=PairScorer("committee", reranker.committee))
    plain, reranked = (alias_em.apply(*listing.files, project=project, rerank=rerank) for rerank in (False, True))
    results = plain, alias_em.Result(job.dataset, job.text, alone), reranked
    return [*(errors(result, listing) for result in results), reranker.fusion.weight]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["abt-buy"])
    parser.add_argument("--labels", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--model", help="a hub name or a folder; by default the device's")
    parser.add_argument("--keep", type=Path, help="a folder for the projects, from which an interrupted run goes on")
    given = parser.parse_args()
    heading("Set", "Seed", "Rules", "Committee alone", "--rerank", "Model's weight")
    for listing in map(public_lists().__getitem__, given.sets):
        for seed in given.seeds:
            with tempfile.TemporaryDirectory() as scratch:
                project = Path(given.keep or scratch, f"{listing.name}-{seed}")
                options = {"labels": given.labels, "seed": seed, "tplm": given.model or True, "project": project}
                alias_em.learn(*listing.files, id="id", truth=listing.truth, **options)
                row(listing.name, seed, *compare(listing, project))


if __name__ == "__main__":
    main()
