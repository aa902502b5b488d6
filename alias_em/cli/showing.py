"""The command that shows rules."""

from pathlib import Path

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo


@click.command()
@click.argument("data", required=False)
@options.project
@options.rules
@click.option("--svg", metavar="FILE", help="Draw the tree in this file, and print nothing.")
@click.option("--functions", metavar="FILE.py", multiple=True, help="Your own functions, if --svg must read them.")
def show(data: str | None, project: str | None, rules: str | None, svg: str | None, functions: tuple[str, ...]) -> None:
    """Print the rules, or draw them."""
    from alias_em.data.arguments import as_functions
    from alias_em.data.locations import default_folder
    from alias_engine.io.atomic import write_text

    found = alias_em.Rules.load(rules) if rules else alias_em.show(project or default_folder(data))
    if svg is None:
        echo(str(found))
    elif Path(svg).suffix.lower() != ".svg":
        raise alias_em.AliasError(f"{svg} would hold SVG. Give it a name that ends in .svg.")
    else:
        write_text(Path(svg), alias_em.Rules(found.text, found.origin, tuple(as_functions(functions))).svg())
