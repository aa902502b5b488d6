"""The command that measures a result without ground truth."""

from typing import Any

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo


@click.command()
@options.lists
@click.option("--labels", type=click.IntRange(0), default=100, metavar="N", help="Answers to reach. [default: 100]")
@click.option("--truth", metavar="FILE", help="Table of id,entity that answers in your place.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, metavar="N", help="Chooses the sample. [default: 0]")
@click.option("--fold-in", is_flag=True, help="Afterwards, make the audit's answers training labels.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.rules
@options.reranking
@options.shared
def audit(as_json: bool, **given: Any) -> None:
    """Estimate precision and recall from a fresh sample.

    A later run goes on from the answers already given. They are kept apart from the training labels.
    """
    found = alias_em.audit(**given)
    echo(found.to_json() if as_json else str(found))
