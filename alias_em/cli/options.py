"""Arguments and options that several commands share. Their names are the Python API's."""

from collections.abc import Callable
from typing import Any

import click


def _together[Command: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f'"{value}" should be {option.metavar}.')
    return {name.strip(): other.strip() for name, _, other in (value.rpartition("=") for value in values)}


lists = _together(click.argument("data"), click.argument("right", required=False))
project = click.option(
    "--project", metavar="DIR", help="Folder for the rules and answers. [default: DATA's stem + .alias]"
)
id_column = click.option("--id", metavar="COLUMN", help="Column that identifies rows. It is never compared.")
rules = click.option("--rules", metavar="FILE", help="Use this rules file in place of the project's.")
encoding = click.option(
    "--encoding", metavar="NAME", help="Encoding of a text file that is not Unicode, such as cp1252."
)
shared = _together(
    project,
    id_column,
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. May be repeated."),
    click.option(
        "--functions", metavar="FILE.py", multiple=True, help="Your own similarity functions. The file is run."
    ),
    encoding,
    click.option("-q", "--quiet", is_flag=True, help="Show no progress or messages."),
)
starting = _together(
    click.option("--seed", type=click.IntRange(0, 2**31), default=0, metavar="N", help="Random seed. [default: 0]"),
    click.option(
        "--per-round", type=click.IntRange(1), default=2, metavar="N", help="Questions between trainings. [default: 2]"
    ),
    click.option("--seed-pairs", metavar="FILE", help="Pairs that you know: left_id,right_id,duplicate."),
    click.option(
        "--kind",
        "kinds",
        metavar="COLUMN=KIND",
        multiple=True,
        callback=_assignments,
        help="Set a column's kind, such as person, organisation, address, phone, title, code, date or short-text.",
    ),
    click.option("--within", metavar="COLUMN", multiple=True, help="Only rows that agree on this can be duplicates."),
    click.option(
        "--pair",
        "right_columns",
        metavar="LEFT=RIGHT",
        multiple=True,
        callback=_assignments,
        help="In a link, compare two columns whose names differ.",
    ),
    click.option("--many-to-one", is_flag=True, help="In a link, let several left rows share a right row."),
    click.option(
        "--tplm",
        metavar="[MODEL]",
        is_flag=False,
        flag_value="",
        callback=lambda context, option, model: model is not None and (model or True),
        help="Also fine-tune a language model for the unsure pairs: a hub name or a folder. [default: by device]",
    ),
    click.option(
        "--strategy",
        metavar="NAME",
        help="With --tplm, how questions are picked, such as uncertainty or partition-4. [default: hybrid-partition-2]",
    ),
)
learning = _together(
    click.option(
        "--labels", type=click.IntRange(0), metavar="N", help="Answers to reach in all. [default: 100; 300 with --tplm]"
    ),
    click.option("--truth", metavar="FILE", help="Table of id,entity that answers in your place."),
    starting,
    click.option(
        "--replace-edits",
        is_flag=True,
        help="Replace hand edits to the tree that are not pinned. They stay as a version.",
    ),
)
reranking = click.option("--rerank", is_flag=True, help="Let the model from `learn --tplm` decide the unsure pairs.")
engine = _together(
    click.option("--engine", type=click.Choice(["duckdb", "spark"]), help="Where to run. [default: duckdb]"),
    click.option("--master", metavar="URL", help="Spark's master. [default: local[*]]"),
)
outputs = _together(
    click.option(
        "-o", "--output", metavar="OUT", required=True, help="File to write: .csv, .tsv, .xlsx, .parquet or .jsonl."
    ),
    click.option("--pairs", metavar="FILE", help="Also write the pairs that the rules call duplicates."),
)
