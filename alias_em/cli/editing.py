"""The commands that compare and edit rules."""

from pathlib import Path
from typing import Any

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo
lazy from alias_em.data.locations import default_folder
lazy from alias_em.project.folder import Project


@click.command()
@options.lists
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Port on 127.0.0.1. [default: any]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.starting
@options.shared
def ui(no_browser: bool, **given: Any) -> None:
    """Do the whole job in a browser.

    The page is served to this machine only, until Ctrl-C.
    """
    alias_em.ui(browser=not no_browser, **given)


@click.command()
@click.argument("arguments", metavar="DATA [RIGHT] OLD [NEW]", nargs=-1)
@options.shared
def diff(arguments: tuple[str, ...], **given: Any) -> None:
    """Compare two sets of rules on a list.

    OLD and NEW are rules files, or the numbers of the project's versions. NEW is the project's rules by default, except
    in a link.
    """
    if len(arguments) not in (2, 3, 4):
        raise click.UsageError("Give DATA, then RIGHT for a link, then OLD and NEW.")
    right = arguments[1] if len(arguments) == 4 else None
    named = (int(each) if each.isdecimal() else Path(each) for each in arguments[2 if right else 1 :])
    echo(str(alias_em.diff(arguments[0], *named, right=right, **given)))


@click.command()
@options.lists
@click.option("--careful", type=click.IntRange(0), default=0, metavar="N", help="Join less, by N notches.")
@click.option("--generous", type=click.IntRange(0), default=0, metavar="N", help="Join more, by N notches.")
@click.option("--save", is_flag=True, help="Make the turned rules the project's.")
@options.shared
def dial(**given: Any) -> None:
    """Make the rules more careful or more generous, and see the pairs at the margin.

    The dial moves the thresholds in the rules. Notches are counted from the rules as they are now.
    """
    echo(str(alias_em.dial(**given)))


@click.command()
@click.argument("data", required=False)
@options.project
@click.option("--restore", type=int, metavar="N", help="Make this version the current one. Every version is kept.")
def versions(data: str | None, project: str | None, restore: int | None) -> None:
    """List every saved version of the rules, or restore one."""
    opened = Project(Path(alias_em.show(project or default_folder(data)).origin).parent)
    if restore is not None:
        opened.restore(restore)
    echo("\n".join(map(str, opened.versions())))


COMMANDS = [ui, dial, diff, versions]
