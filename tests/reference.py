"""Prints docs/reference.md, from the commands' own help and the API's own docstrings."""

import ast
import inspect
import itertools

import click

import alias_em
from alias_em import options
from alias_em.cli.main import main
from alias_similarity.runtime.keywords import keywords_of

INTRODUCTION = """# Commands and Python

`make format` writes this page from the source.

Results go to standard output, and progress and messages to standard error. A mistake exits with status 2 and a message;
in Python it raises `alias_em.AliasError`. Wherever Python takes a list, it takes a path, a pandas or Polars frame, an
Arrow table or a DuckDB relation, and gives the same kind back. Its options have the commands' names.
"""


def first_paragraph(thing):
    return " ".join((inspect.getdoc(thing) or "").partition("\n\n")[0].split()).replace("|", "\\|")


def commands():
    root = click.Context(main, info_name="alias-em")
    usages, takers = [], {}
    for name in main.list_commands(root):
        command = main.commands[name]
        context = click.Context(command, root, name)
        pieces = " ".join(command.collect_usage_pieces(context)[1:])
        usages.append(f"| `{f'{name} {pieces}'.strip()}` | {command.get_short_help_str(200)} |")
        for option in filter(
            None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        ):
            takers.setdefault(option, []).append(name)
    yield from ["## Commands", "", "| Command | |", "|---|---|", *usages, ""]
    yield from ["## Options", "", "| Option | | Commands |", "|---|---|---|"]
    for (spelling, text), names in sorted(takers.items(), key=lambda each: each[0][0].rpartition("--")[2]):
        yield "| `{}` | {} | {} |".format(spelling.replace("|", "\\|"), text.replace("|", "\\|"), ", ".join(names))


def python():
    yield from ["", "## Python", "", "| `alias_em.` | |", "|---|---|"]
    for name in sorted(alias_em.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(alias_em, name)
        if inspect.isclass(thing):
            own = [each for each in thing.__mro__ if each.__module__.startswith("alias_")]
            members = {key for each in own for key in [*vars(each), *getattr(each, "__annotations__", ())]}
            listed = ", ".join(f"`{key}`" for key in sorted(members) if not key.startswith("_"))
            described = "" if (thing.__doc__ or "").startswith(f"{name}(") else first_paragraph(thing)
            yield f"| `{name}` | {' '.join(filter(None, [described, listed]))} |"
        else:
            given = inspect.signature(thing).parameters.values()
            names = [each.name for each in given if each.kind is each.POSITIONAL_OR_KEYWORD]
            yield f"| `{name}({', '.join([*names, '...'])})` | {first_paragraph(thing)} |"


def option_meanings():
    """Each typed option that has a description under it, with that description."""
    classes = (each for each in ast.parse(inspect.getsource(options)).body if isinstance(each, ast.ClassDef))
    return {
        option.target.id: text.value.value
        for each in classes
        for option, text in itertools.pairwise(each.body)
        if isinstance(option, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def python_options():
    yield from ["", "## Python's options", "", "| Option | | Taken by |", "|---|---|---|"]
    public = {name: getattr(alias_em, name) for name in alias_em.__all__}
    takers = {name: keywords_of(each) for name, each in public.items() if inspect.isfunction(each)}
    for option, meaning in sorted(option_meanings().items()):
        yield f"| `{option}` | {meaning} | {', '.join(name for name, known in takers.items() if option in known)} |"


def reference():
    return "\n".join([INTRODUCTION, *commands(), *python(), *python_options()])


if __name__ == "__main__":
    print(reference())
