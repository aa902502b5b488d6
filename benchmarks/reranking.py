"""Wrong and missed pairs on a whole list: by the rules, re-ranked by the committee alone, and by `--rerank`."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import alias_em
from benchmarks.lists import Listing, public_lists
from benchmarks.report import heading, row


def errors(listing: Listing, project: Path, rerank: bool) -> str:
    found = alias_em.evaluate(alias_em.apply(*listing.files, project=project, rerank=rerank), listing.truth)
    return f"{found.predicted_pairs + found.true_pairs - 2 * found.correct_pairs} (F1 {found.f1:.3f})"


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
                project, copy = Path(given.keep or scratch, f"{listing.name}-{seed}"), Path(scratch, "committee")
                options = {"labels": given.labels, "seed": seed, "tplm": given.model or True, "project": project}
                alias_em.learn(*listing.files, id="id", truth=listing.truth, **options)
                settings_file = Path(shutil.copytree(project, copy), "reranker", "reranker.json")
                settings = json.loads(settings_file.read_text(encoding="utf-8"))
                weight, settings["fusion"]["weight"] = settings["fusion"]["weight"], 0
                settings_file.write_text(json.dumps(settings), encoding="utf-8")
                cells = errors(listing, project, False), errors(listing, copy, True), errors(listing, project, True)
                row(listing.name, seed, *cells, weight)


if __name__ == "__main__":
    main()
