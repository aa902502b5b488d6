"""The command line with one of ALIAS's three optimisations switched off: `switched_off NAME apply ...`."""

import sys
from contextlib import ExitStack
from unittest.mock import patch

from alias_em.cli.main import run
from alias_engine.matching import batch, search
from alias_engine.planning import planner
from alias_similarity.functions import characters

SWITCHES = {
    "nothing": [],
    # Pairs come from the whole cross product.
    "grouping": [patch.object(planner, "refine", lambda index, demand, records: index)],
    # Conditions and terms run as they were written.
    "ordering": [
        patch.object(search, "in_best_order", lambda rules, sample: rules),
        patch.object(batch, "in_order_of_urgency", lambda total: list(total.terms)),
    ],
    # No looser, cheaper test stands before a dear one: no index for `edit`, and a sum is always added up in full.
    "filters": [
        patch.object(characters, "edit_signers", lambda values, bound: []),
        patch.object(batch.Savings, "of", lambda rules, of=batch.Savings.of: batch.Savings(of(rules).reused)),
    ],
}

if __name__ == "__main__":
    with ExitStack() as stack:
        for switch in SWITCHES[sys.argv.pop(1)]:
            stack.enter_context(switch)
        run()
