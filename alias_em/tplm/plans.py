"""The six query strategies of the thesis, each as who asks the opening questions and who asks the rest."""

from dataclasses import dataclass

from alias_em.learning.strategies import Strategy, at_random, partition_2, partition_4, uncertainty


@dataclass(frozen=True)
class Plan:
    """Where a strategy is None, the committee asks as it does without a model."""

    opening: Strategy | None
    later: Strategy | None
    reads_scores: bool = True  # whether the later questions depend on the model
    labels_itself: bool = False


DEFAULT_PLAN = "hybrid-partition-2"
PLANS = {
    "random": Plan(at_random, at_random, reads_scores=False),
    "uncertainty": Plan(at_random, uncertainty),
    "partition-2": Plan(at_random, partition_2, labels_itself=True),
    "partition-4": Plan(at_random, partition_4),
    "hybrid": Plan(None, None, reads_scores=False),
    DEFAULT_PLAN: Plan(None, partition_2, labels_itself=True),
}
