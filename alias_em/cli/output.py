"""Results on standard output."""

import click


def echo(text: str) -> None:
    from alias_em.terminal.reporter import printable

    click.echo(printable(text).rstrip("\n"))
