"""The API's keyword options, each with its type and its meaning. A function takes one set as `**options`."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, cast

from alias_em.data.arguments import Location
from alias_em.project.folder import Project
from alias_em.questions import Oracle
from alias_em.rules.text import Rules
from alias_similarity.similarity import Similarity


class ListOptions(TypedDict, total=False):
    """The options that say how to read a list, and where its project is."""

    project: Location | Project | None
    """The folder for the rules and answers. By default, the file's stem with `.alias`."""
    id: str | None
    """The column that identifies rows. It is never compared."""
    encoding: str | None
    """The encoding of a text file that is not Unicode, such as "cp1252"."""


class CommonOptions(ListOptions, total=False):
    """The options that learning and applying share."""

    ignore: str | Iterable[str]
    """Columns to leave out."""
    functions: Similarity | Location | Iterable[Similarity | Location] | None
    """Your own similarity functions, or files that hold them. The files are run."""
    quiet: bool
    """Show no progress or messages."""


class JobOptions(CommonOptions, total=False):
    """The options of whatever runs rules on a list: `plan`, `add` and `Index`."""

    rules: Rules | Location | None
    """Rules, their text or their file, to use in place of the project's."""


class ExplainOptions(JobOptions, total=False):
    """The options of `explain`."""

    rerank: bool
    """Let the project's language model decide the pairs in unsure leaves."""


class EngineOptions(TypedDict, total=False):
    """The option that says where Spark runs. `engine` stands in each signature, as it decides the result's type."""

    master: str | None
    """Spark's master, with `engine="spark"`. By default, "local[*]"."""


class RunOptions(EngineOptions, total=False):
    """The options that say how rules are run over a whole list."""

    brute_force: bool
    """Test every pair without indexes. The result is the same."""
    memory: str | int | None
    """A limit, such as "4GB", to stay under by spilling to disk."""
    previous: Any
    """An earlier output, as a file, a table or a `Result`, whose cluster ids are kept."""


class ApplyOptions(ExplainOptions, RunOptions, total=False):
    """The options of `apply`."""


class ShapingOptions(TypedDict, total=False):
    """The options that change what is learned from the same answers."""

    kinds: Mapping[str, str] | None
    """The kinds of some columns, as in `{"zip": "code"}`. The others' are inferred."""
    within: str | Iterable[str]
    """Columns on which rows must agree to be duplicates."""
    seed_pairs: Any
    """Pairs that you know, as a table or a list of `left_id,right_id,duplicate`."""
    right_columns: Mapping[str, str] | None
    """In a link, the right list's names for columns of the left."""
    many_to_one: bool
    """In a link, let several left rows share a right row."""


class SeedOptions(TypedDict, total=False):
    """The option that makes a random choice repeatable."""

    seed: int
    """The random seed that chooses the questions. By default, 0."""


class SessionOptions(CommonOptions, ShapingOptions, SeedOptions, total=False):
    """The options of `Session`."""

    per_round: int
    """Questions between trainings. By default, 2."""
    replace_edits: bool
    """Replace hand edits to the tree that are not pinned. They stay as a version."""


class ModelOptions(SessionOptions, total=False):
    """The options of a session that may train a language model, as that of `ui` may."""

    tplm: Location | bool
    """Also fine-tune a language model for the unsure pairs: True, a hub name or a folder."""
    strategy: str | None
    """With `tplm`, how questions are picked, such as "uncertainty"."""


class AnswerOptions(TypedDict, total=False):
    """The options that say who answers, and how often. Without `truth` or `oracle`, a person does, in the terminal."""

    labels: int | None
    """Answers to reach in all. By default, 100, or 300 with `tplm`."""
    truth: Any
    """A table of `id,entity` that answers in a person's place."""
    oracle: Oracle | None
    """A function that answers each `Question` in a person's place."""


class LearnOptions(ModelOptions, AnswerOptions, EngineOptions, total=False):
    """The options of `learn`."""


class DedupeOptions(LearnOptions, RunOptions, total=False):
    """The options of `dedupe`."""


class AuditOptions(ApplyOptions, AnswerOptions, SeedOptions, total=False):
    """The options of `audit`."""

    fold_in: bool
    """Afterwards, make the audit's answers training labels."""


def select[Options: Mapping[str, object]](wanted: type[Options], options: Mapping[str, object]) -> Options:
    """Those of the `options` that belong to the `wanted` set.

    >>> select(ListOptions, {"id": "no", "labels": 50})
    {'id': 'no'}
    """
    return cast(Options, {name: value for name, value in options.items() if name in wanted.__annotations__})
