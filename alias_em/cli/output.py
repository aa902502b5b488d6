"""Prints a command's result on standard output, without control characters."""

from collections.abc import Mapping
from pathlib import Path

import click
lazy from rich.console import Console

lazy from alias_em.rules.text import Rules
lazy from alias_em.terminal.records import side_by_side
lazy from alias_em.terminal.reporter import printable


def echo(text: str, err: bool = False) -> None:
    click.echo(printable(text).rstrip("\n"), err=err)


def echo_rules(rules: Rules, err: bool = False) -> None:
    """Print the rules in plain words, and where their file is. `err` sends that to standard error."""
    echo(f"\n{rules.plain()}", err)
    if Path(rules.origin).is_file():  # a piped list may have no project
        echo(f"\nTo read or change the rules in full, open {rules.origin}.", err)


def echo_pair(left: Mapping[str, str], right: Mapping[str, str], left_id: str, right_id: str) -> None:
    """Print two rows side by side, under their ids."""
    Console().print(side_by_side(left, right, left_id, right_id))
