"""What an audit found, and its file in the project."""

import json
import textwrap
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from alias_em.project.json_files import open_json, write_json

FORMAT = 1
FILE = "audit.json"
CLUSTERING = "clustering"
_BY_CLUSTERING = "  Clustering errs where a pair's other links outweigh its verdict: see cluster_threshold."
RECALL_AGAINST = (
    "Recall is measured against the duplicates that a wider search can find: the pairs in the clusters, and those "
    "across two clusters that have rows sharing rare words or values, whatever the rules say of them. A duplicate "
    "that resembles no row of its partner's cluster is not counted, so true recall may be lower."
)


@dataclass(frozen=True)
class Estimate:
    """An estimated share, with its 95% interval."""

    value: float
    low: float
    high: float
    answers: int
    errors: int  # the answers that went against the result

    def __str__(self) -> str:
        return f"{self.value:.3f}  (95% interval {self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True)
class Cause:
    """A rule or a check to which an audit traces errors."""

    rule: str  # a leaf's line, a check such as "candidates", or "clustering" where that went against the rules
    error: str  # "wrongly joined" or "missed"
    answers: int  # that showed it
    pairs: int  # about how many it gets wrong
    example: tuple[str, str]  # two ids

    def __str__(self) -> str:
        seen = f"seen in {self.answers} answer{'s' * (self.answers != 1)}, such as {' and '.join(self.example)}"
        return f"{self.rule}: about {self.pairs:,} pair{'s' * (self.pairs != 1)} {self.error} ({seen})"


@dataclass(frozen=True, repr=False)
class Audit:
    """An audit's estimates of precision and recall, and the causes of the errors.

    - `precision` and `recall` each have a 95% interval, and `recall_against` says what recall is measured against.
    - `answers` and `skipped` count the questions, and `pairs` the pairs of rows in the clusters.
    - `causes` are the rules and checks that err, the one with the most errors first.
    - `result` is a digest of the clusters that were audited.
    """

    precision: Estimate
    recall: Estimate
    answers: int
    skipped: int
    pairs: int
    causes: list[Cause]
    result: str
    recall_against: str = RECALL_AGAINST

    def __repr__(self) -> str:
        precision, recall = self.precision, self.recall
        lines = [
            f"precision  {precision}  {precision.errors} of {precision.answers} joined pairs were wrong",
            f"recall     {recall}  {recall.errors} of {recall.answers} pairs left apart were duplicates",
            "Doubtful pairs are asked more often than others, and the figures allow for that.",
            *([f"Skipped pairs, taken to be like those answered: {self.skipped:,}."] if self.skipped else []),
            "",
            f"Most errors come from {self.causes[0].rule}:" if self.causes else "No answer went against the result.",
            *(f"  {cause}" for cause in self.causes),
            *[_BY_CLUSTERING] * any(cause.rule == CLUSTERING for cause in self.causes),
            "",
            textwrap.fill(self.recall_against, 100),
        ]
        return "\n".join(lines)

    def to_json(self) -> str:
        """The figures as JSON text."""
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=2)

    def save(self, folder: Path) -> None:
        """Keep this as the latest audit of the project in `folder`."""
        write_json(folder / FILE, FORMAT, asdict(self))

    @classmethod
    def load(cls, folder: Path | None) -> Self | None:
        """The latest audit of the project in `folder`, or None if it has none."""
        if folder is None or not (path := folder / FILE).is_file():
            return None
        with open_json(path, FORMAT, "Delete it: the audit's answers are not in it.") as content:
            parts = {name: Estimate(**content[name]) for name in ("precision", "recall")}
            causes = [Cause(**{**cause, "example": tuple(cause["example"])}) for cause in content["causes"]]
            return cls(**{**content, **parts, "causes": causes})
