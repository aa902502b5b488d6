"""Rules learned on 100,000 generated customers, beside rules learned on the list that they are applied to."""

import statistics

from benchmarks.accuracy import f1, learned
from benchmarks.lists import generated
from benchmarks.report import heading, row

SEEDS = 2


def main() -> None:
    def rules_from(rows: int) -> list[object]:
        return [learned(generated("customers", rows), 100, seed).project.rules() for seed in range(SEEDS)]

    travelling = rules_from(100_000)
    heading("Applied to", "Learned there", "Learned on 100,000")
    for rows in (2000, 1_000_000):
        listing = generated("customers", rows)
        scores = ([f1(listing, rules=rules) for rules in each] for each in (rules_from(rows), travelling))
        row(f"{rows:,}", *(f"{statistics.mean(each):.3f}" for each in scores))


if __name__ == "__main__":
    main()
