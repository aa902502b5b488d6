"""The commands that write every row with its cluster, and those that work on what they wrote."""

from typing import Any

import click

import alias_em
from alias_em import spark
from alias_em.cli import options
from alias_em.cli.auditing import audit
from alias_em.cli.merging import merge
from alias_em.cli.output import echo, echo_rules
lazy from alias_em.data.arguments import as_functions
lazy from alias_em.data.locations import check_outputs
lazy from alias_em.outputs.updating import locked
lazy from alias_em.terminal.progress import reporter_for

_previous = click.option("--previous", metavar="OLD_OUT", help="Keep the cluster ids of this earlier output.")
_changes = click.option("--changes", metavar="FILE", help="Also write every merge and split since OLD_OUT.")
_report = click.option("--report", metavar="FILE.html", help="Also write a page about the result, to hand on.")


@click.command()
@options.lists
@options.outputs
@_previous
@_changes
@_report
@options.learning
@options.engine
@options.shared
def dedupe(**given: Any) -> None:
    """Learn, unless the project has rules, and then apply.

    With RIGHT, link two lists.
    """
    _write(alias_em.dedupe, say_rules=not given["quiet"], **given)


@click.command()
@options.lists
@options.outputs
@_previous
@_changes
@_report
@options.rules
@options.reranking
@click.option("--brute-force", is_flag=True, help="Test every pair without indexes. The result is the same.")
@click.option("--memory", metavar="SIZE", help="Spill to disk to stay under this much memory, such as 4GB.")
@options.engine
@options.shared
def apply(**given: Any) -> None:
    """Run the rules, and write every row with its cluster."""
    _write(alias_em.apply, **given)


@click.command()
@click.argument("new")
@click.option("--to", metavar="OLD_OUT", required=True, help="What `apply`, or an earlier `add`, wrote.")
@click.option("-o", "--output", metavar="OUT", required=True, help="File to write. It may be OLD_OUT.")
@_changes
@options.rules
@options.shared
def add(output: str, changes: str | None, **given: Any) -> None:
    """Add new rows to an output, keeping its cluster ids.

    Without --rules or --project, the project is the only one in the current folder.
    """
    check_outputs([output, changes], _inputs(given))
    check_outputs([changes], [given["to"]])
    with locked(output, reporter_for(given["quiet"]).say):  # a run that waits then reads what this one wrote
        addition = alias_em.add(**given)
        addition.write(output)
    if changes:
        addition.changes.write(changes)
    echo(str(addition))


def _write(
    job: Any,
    output: str,
    pairs: str | None,
    previous: str | None,
    changes: str | None,
    report: str | None,
    say_rules: bool = False,
    **given: Any,
) -> None:
    if changes and not previous:
        raise click.UsageError("--changes needs --previous OLD_OUT.")
    if given["engine"] == "spark":
        spark.refuse(previous=previous, report=report)
    local = [None if given["engine"] == "spark" and spark.is_remote(each) else each for each in (output, pairs)]
    check_outputs([*local, changes, report], _inputs(given))
    check_outputs([local[1], changes, report], [previous])  # OUT may replace it, as it carries its ids on
    result = job(previous=previous, **given)
    result.write(output)
    if pairs:
        result.write_pairs(pairs)
    if changes:
        result.changes.write(changes)
    if report:
        result.write_report(report)
    if say_rules:
        rules = alias_em.Rules(result.rules.text, result.rules.origin, tuple(as_functions(given["functions"])))
        echo_rules(rules, err=True)
        echo("", err=True)
    echo(str(result.summary))


def _inputs(given: dict[str, Any]) -> list[Any]:
    named = [given.get(name) for name in ("data", "new", "right", "rules", "truth", "seed_pairs")]
    return [*named, *given["functions"]]


COMMANDS = [dedupe, apply, audit, merge, add]
