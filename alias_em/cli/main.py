"""The commands. Results go to standard output; progress and messages go to standard error."""

import csv
import dataclasses
import gc
import io
import json
import os
import sys
from importlib import resources
from pathlib import Path
from typing import Any

import click

import alias_em
from alias_em.cli import applying, editing, options, showing
from alias_em.cli.output import echo, echo_pair, echo_rules
from alias_similarity.errors import AliasError
lazy from alias_em.data.locations import check_outputs
lazy from alias_em.project.label_exchange import NOT_USED
lazy from alias_em.terminal.reporter import printable
lazy from alias_engine.io.files import write_file

_MISTAKE, _INTERRUPTED = 2, 130
_FIRST = ("demo", "dedupe", "ui", "learn", "apply", "evaluate", "show", "plan", "explain", "labels")


class _Commands(click.Group):
    """The group of commands. It lists the main ones first, and turns an error into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.commands, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AliasError, OSError, MemoryError) as error:
            click.echo(f"Error: {printable(str(error) or 'There is not enough memory.')}", err=True)
            sys.exit(_MISTAKE)
        except KeyboardInterrupt:
            click.echo("\nStopped. Any answers are saved: run the same command to go on.", err=True)
            sys.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="alias-em")
def main() -> None:
    """Deduplicate a messy list: answer about 100 yes/no questions, and get rules that you can read and edit."""


def set_up_process() -> None:
    """Tune BLAS threads and the garbage collector, as only a program that owns its process may."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and take a core from ours
    gc.set_threshold(200_000)  # imports make many objects and no garbage


def run() -> None:
    """The entry point of `alias-em`: set the process up, and run the command that its arguments name."""
    set_up_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise fail on most letters
    try:
        main(prog_name="alias-em", windows_expand_args=False)  # or `g[1].csv` would be taken for a pattern
    finally:
        gc.freeze()  # so that the exit does not walk them all again


@main.command()
@click.option("--folder", metavar="DIR", default="alias-em-demo", help="Where to work. [default: alias-em-demo]")
def demo(folder: str) -> None:
    """Run the whole job on a bundled list."""
    place = Path(folder)
    place.mkdir(parents=True, exist_ok=True)
    data, truth, output = (place / name for name in ("customers.csv", "truth.csv", "deduplicated.csv"))
    for copy in (data, truth):
        bundled = (resources.files("alias_em") / "demo" / copy.name).read_bytes()
        if copy.exists() and copy.read_bytes() != bundled:
            raise AliasError(f"{copy} is not the demo's own file. Choose another --folder.")
        copy.write_bytes(bundled)
    click.echo(f"These customers are made up, and {truth} answers 100 questions in your place.\n", err=True)
    result = alias_em.dedupe(data, id="id", truth=truth, project=place / "customers.alias")
    result.write(output)
    echo_rules(result.rules)
    click.echo(f"\n{result.summary}\n\n{alias_em.evaluate(result, truth)}")
    again = f"alias-em dedupe {data} --id id --project {place / 'mine.alias'} -o {place / 'mine.csv'}"
    click.echo(f"\nThe result is in {output}. To answer the questions yourself:\n  {again}", err=True)


@main.command()
@options.lists
@options.learning
@options.engine
@options.shared
def learn(**given: Any) -> None:
    """Ask questions, and write rules to the project.

    A later run goes on from the answers already given. It ends with the rules in plain words. Into a file or a pipe,
    it prints the rules themselves.
    """
    rules = alias_em.learn(**given)
    is_piped = not sys.stdout.isatty()
    if not (is_piped and given["quiet"]):
        echo_rules(rules, err=is_piped)
    if is_piped:
        echo(str(rules))


@main.command()
@click.argument("output", metavar="OUT")
@click.option("--truth", metavar="FILE", required=True, help="Table of id,entity.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.id_column
@click.option("--project", metavar="DIR", help="Take the id column from this project.")
def evaluate(output: str, truth: str, as_json: bool, id: str | None, project: str | None) -> None:
    """Score a result against the truth, pair by pair."""
    evaluation = alias_em.evaluate(output, truth, id=id, project=project)
    echo(json.dumps(dataclasses.asdict(evaluation)) if as_json else str(evaluation))


@main.command()
@options.lists
@options.rules
@options.shared
def plan(**given: Any) -> None:
    """Say how the rules would run, without running them."""
    echo(str(alias_em.plan(**given)))


@main.command()
@options.lists
@click.option("--export", metavar="FILE", help="Write the answers to this file, and not to standard output.")
@click.option("--import", "add", metavar="FILE", help="Add answers from a table of left_id,right_id,duplicate.")
@options.project
@options.id_column
@options.encoding
def labels(export: str | None, **given: Any) -> None:
    """List, export or import a project's answers."""
    check_outputs([export], [given["data"], given["right"]])
    table = alias_em.labels(**given)
    if export:
        write_file(table, Path(export))
    elif not given["add"]:
        shown = table if NOT_USED in table.column_names else table.select(range(3))  # blank ids would name nothing
        rows = zip(*(column.to_pylist() for column in shown.columns), strict=True)
        csv.writer(sys.stdout, lineterminator="\n").writerows([shown.column_names, *rows])
    click.echo(f"The project holds answers for {len(table):,} pairs.", err=True)


@main.command()
@click.argument("arguments", metavar="DATA [RIGHT] ID ID", nargs=-1)
@options.rules
@options.reranking
@options.shared
def explain(arguments: tuple[str, ...], **given: Any) -> None:
    """Say why one pair came out as it did."""
    if len(arguments) not in (3, 4):
        raise click.UsageError("Give DATA, then RIGHT for a link, then two ids.")
    right = arguments[1] if len(arguments) == 4 else None
    why = alias_em.explain(arguments[0], arguments[-2], arguments[-1], right=right, **given)
    echo_pair(why.left, why.right, why.left_id, why.right_id)
    echo(f"\n{why}")


for command in (*applying.COMMANDS, showing.show, *editing.COMMANDS):
    main.add_command(command)
