"""Seconds to the first question, to each next one (median and slowest), and to the rules, imports included."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.lists import Listing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pause", type=float, default=0.0, help="seconds before each answer, which are not counted")
    given = parser.parse_args()
    listing, start = Listing(given.folder), time.perf_counter()

    from alias_em.cli.main import set_up_process

    set_up_process()

    import alias_em
    from alias_em.data.truth import truth_oracle

    with tempfile.TemporaryDirectory() as project:
        session = alias_em.Session(*listing.files, id="id", project=project, quiet=True)
        question, first = session.question(), time.perf_counter() - start
        oracle, waits = truth_oracle(listing.truth, session.dataset), []
        while question and session.answered < 100:
            time.sleep(given.pause)
            before = time.perf_counter()
            session.answer(oracle(question))
            question = session.question()
            waits.append(time.perf_counter() - before)
        session.finish()
    print(first, statistics.median(waits), max(waits), time.perf_counter() - start - given.pause * len(waits))


if __name__ == "__main__":
    main()
