"""The command that writes one record for each cluster."""

from pathlib import Path
from typing import Any

import click

import alias_em
from alias_em.cli import options
from alias_em.cli.output import echo
lazy from alias_em.data.locations import check_outputs
lazy from alias_similarity.functions.user import run_file


@click.command()
@click.argument("output", metavar="OUT")
@click.option(
    "-o",
    "--output",
    "golden",
    metavar="GOLDEN",
    required=True,
    help="File to write: .csv, .tsv, .xlsx, .parquet or .jsonl.",
)
@click.option("--take", metavar="COLUMN=HOW", multiple=True, help="How to choose this column's value. May be repeated.")
@click.option("--default", metavar="HOW", default="frequent", help="How to choose the others. [default: frequent]")
@click.option("--best-row", is_flag=True, help="Take the others from one whole row.")
@click.option("--functions", metavar="FILE.py", help="Your own ways to choose. The file is run.")
@click.option("--project", metavar="DIR", help="Take the id column, placeholders and date orders from this project.")
@options.id_column
@options.encoding
def merge(golden: str, take: tuple[str, ...], default: str, functions: str | None, **given: Any) -> None:
    """Write one record for each cluster of OUT.

    HOW is frequent, longest, latest:DATE_COLUMN, priority:COLUMN=FIRST,SECOND, all, or the name of your function.
    """
    check_outputs([golden], [given["output"], functions])
    own = {name: each for name, each in run_file(Path(functions)).items() if callable(each)} if functions else {}
    chosen = {}
    for column, equals, how in (each.partition("=") for each in take):
        if not equals:
            raise click.BadParameter(f'"{column}" should be COLUMN=HOW.', param_hint="--take")
        chosen[column.strip()] = own.get(how.strip(), how)
    merged = alias_em.merge(take=chosen, default=own.get(default, default), **given)
    merged.write(golden)
    echo(str(merged))
