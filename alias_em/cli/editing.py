"""The commands that show, compare and edit rules."""

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo


@click.command()
@click.argument("data", required=False)
@options.project
@options.rules
def show(data: str | None, project: str | None, rules: str | None) -> None:
    """Print the rules."""
    from alias_em.locations import default_folder

    echo(str(alias_em.Rules.load(rules) if rules else alias_em.show(project or default_folder(data))))


COMMANDS = [show]
