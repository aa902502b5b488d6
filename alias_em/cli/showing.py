"""The command that shows rules."""

from pathlib import Path
from typing import Any

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo, echo_pair
lazy from alias_em.data.arguments import as_functions
lazy from alias_em.data.locations import default_folder
lazy from alias_em.project.folder import Project
lazy from alias_engine.io.atomic import write_text


@click.command()
@click.argument("data", required=False)
@click.argument("right", required=False)
@click.option("--plain", is_flag=True, help="Say the rules in at most 200 everyday words.")
@click.option("--examples", is_flag=True, help="As --plain, with a pair from DATA for each way of being a duplicate.")
@click.option("--svg", metavar="FILE", help="Draw the tree in this file, and print nothing.")
@options.rules
@options.shared
def show(plain: bool, examples: bool, svg: str | None, **given: Any) -> None:
    """Print the rules, say them in plain words, or draw them."""
    if svg and (plain or examples):
        raise click.UsageError("--svg prints nothing, so it cannot go with --plain or --examples.")
    if examples:
        _show_examples(**given)
        return
    project = given["project"] or default_folder(given["data"])
    found = alias_em.Rules.load(given["rules"]) if given["rules"] else alias_em.show(project)
    if svg is None and not plain:
        echo(str(found))
        return
    found = alias_em.Rules(found.text, found.origin, tuple(as_functions(given["functions"])))
    Project(project).parse(found, ())  # whose error names the file of functions that the project needs
    if svg is None:
        echo(found.plain())
    elif Path(svg).suffix.lower() != ".svg":
        raise alias_em.AliasError(f"{svg} would hold SVG. Give it a name that ends in .svg.")
    else:
        write_text(Path(svg), found.svg())


def _show_examples(**given: Any) -> None:
    if given["data"] is None:
        raise click.UsageError("--examples takes its pairs from a list. Give DATA, and RIGHT for a link.")
    result = alias_em.apply(**given)
    echo(result.plain())
    for example in result.examples():
        echo(f"\nThe same because {example.way}:")
        if example.left and example.right:
            echo_pair(example.left, example.right, str(example.left_id), str(example.right_id))
        else:
            echo("No pair of these rows is a duplicate in this way.")
