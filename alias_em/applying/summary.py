"""The counts and notes that are printed after a run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """A run's counts of rows, clusters and pairs, with its notes."""

    rows: int
    clusters: int
    largest_cluster: int
    pairs_compared: int
    pairs_per_rule: dict[str, int]
    notes: list[str]

    def __str__(self) -> str:
        counts = {"rows": self.rows, "clusters": self.clusters, "largest cluster": self.largest_cluster}
        counts |= {"pairs compared": self.pairs_compared, "duplicate pairs": sum(self.pairs_per_rule.values())}
        counts |= {f"  {rule}": pairs for rule, pairs in self.pairs_per_rule.items()}
        width = max(len(f"{count:,}") for count in counts.values())
        return "\n".join([*(f"{name:<17}{count:>{width},}" for name, count in counts.items()), *self.notes])
