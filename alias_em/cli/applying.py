"""The commands that write every row with its cluster, and those that work on what they wrote."""

from pathlib import Path
from typing import Any

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo


@click.command()
@options.lists
@options.outputs
@options.learning
@options.shared
def dedupe(**given: Any) -> None:
    """Learn, unless the project has rules, and then apply.

    With RIGHT, link two lists.
    """
    _write(alias_em.dedupe, **given)


@click.command()
@options.lists
@options.outputs
@options.rules
@options.reranking
@click.option("--brute-force", is_flag=True, help="Test every pair without indexes. The result is the same.")
@click.option("--memory", metavar="SIZE", help="Spill to disk to stay under this much memory, such as 4GB.")
@options.shared
def apply(**given: Any) -> None:
    """Run the rules, and write every row with its cluster."""
    _write(alias_em.apply, **given)


def _write(job: Any, output: str, pairs: str | None, **given: Any) -> None:
    from alias_em.locations import check_outputs, default_folder

    folder = Path(given["project"] or default_folder(given["data"]) or "")
    read = [given.get(name) for name in ("data", "right", "rules", "truth", "seed_pairs")]
    check_outputs(
        [output, pairs],
        [*read, *given["functions"], *(folder / name for name in ("rules.txt", "labels.sqlite", "project.json"))],
    )
    result = job(**given)
    result.write(output)
    if pairs:
        result.write_pairs(pairs)
    echo(str(result.summary))


COMMANDS = [dedupe, apply]
