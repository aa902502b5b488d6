"""Prints a command's result on standard output, without control characters."""

import click


def echo(text: str) -> None:
    from alias_em.terminal.reporter import printable

    click.echo(printable(text).rstrip("\n"))
