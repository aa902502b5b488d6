"""How rules will run on a list, before any of it has."""

from dataclasses import dataclass

from alias_engine.language.printer import format_condition
from alias_engine.language.rules import Not, Sum, paths
from alias_engine.matching.batch import in_order_of_urgency
from alias_engine.matching.search import Plan


@dataclass(frozen=True)
class PlannedIndex:
    """One index of a plan: the rule that needs it, its keys and its size."""

    rule: str  # the first that needs it: a leaf's line, "candidates" or "always"
    keys: list[str]  # the first makes the groups, and each later one divides the large ones
    groups: int
    pairs: int


@dataclass(frozen=True)
class PlanReport:
    """How rules would run on a list: the indexes, their pairs, and the order of the conditions."""

    rows: int
    distinct_rows: int
    indexes: list[PlannedIndex]
    pairs: int  # at most: one that several groups share is compared once
    rows_not_reached: int  # no index puts them with any different row
    order: dict[str, list[str]]  # each wanted leaf's conditions, and each sum's terms, as they are evaluated

    @classmethod
    def of(cls, plan: Plan, least: float) -> PlanReport:
        rules, rows = plan.judge.rules, plan.judge.records.rows
        indexes = []
        for index in plan.indexes:
            keys = [format_condition(key.as_condition()) for key in index.keys]
            indexes.append(PlannedIndex(index.rule, keys, len(index.groups.members), index.groups.pairs))
        order = {}
        for leaf, path in paths(rules.tree):
            if leaf.probability >= least:
                order[leaf.name] = [
                    f"no:  {format_condition(each.condition)}"
                    if isinstance(each, Not)
                    else f"yes: {format_condition(each)}"
                    for each in path
                ]
        for total in dict.fromkeys(each for each in rules.measures() if isinstance(each, Sum)):
            order[f"{total.name}, which stops once it cannot reach a threshold"] = [
                str(term.call) for term in in_order_of_urgency(total)
            ]
        return cls(
            len(rows.record_of_row), len(rows.weights), indexes, plan.source.size, plan.rows_not_reached(), order
        )

    def __str__(self) -> str:
        lines = [f"{self.rows:,} rows, of which {self.distinct_rows:,} are different.", ""]
        width = max(len(f"{self.pairs:,}"), *(len(f"{index.pairs:,}") for index in self.indexes), len("pairs"))
        lines.append(f"{'rule':<12}{'pairs':>{width}}  index")
        for index in self.indexes:
            keys = ", then ".join(index.keys) or "none: every pair is compared"
            lines.append(f"{index.rule:<12}{index.pairs:>{width},}  {keys}")
        lines.append(f"{'in all':<12}{self.pairs:>{width},}  at most: a pair in several indexes is compared once")
        lines += [
            "",
            f"No index reaches {self.rows_not_reached:,} rows.",
            "",
            "Conditions, in the order they are tested:",
        ]
        for name, steps in self.order.items():
            lines += [f"  {name}", *(f"    {step}" for step in steps)]
        return "\n".join(lines)
