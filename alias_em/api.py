"""The main job in Python. The command line only translates to this."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import pyarrow as pa

from alias_em import spark
from alias_em.arguments import Location, as_functions
from alias_em.dataset import Dataset, read_tables
from alias_em.explanation import Explanation, explain_pair
from alias_em.job import Job
from alias_em.label_exchange import add_labels, labels_table, read_labels
from alias_em.locations import SUFFIX, UNNAMED, default_folder
from alias_em.plan_report import PlanReport
from alias_em.project import Project
from alias_em.questions import Oracle, check_one_answerer
from alias_em.reporting import reporter_for
from alias_em.result import Result
from alias_em.rules_file import Rules
from alias_em.truth import truth_oracle
from alias_engine.copies import answer_for
from alias_engine.execution import least_wanted, run
from alias_engine.judge import Judge
from alias_engine.matching import make_plan
from alias_similarity.errors import AliasError
from alias_similarity.spill import memory_limit

if TYPE_CHECKING:
    from alias_em.session import Session
    from alias_em.spark.result import SparkResult
    from alias_em.tplm.reranker import Reranker

LABELS, LABELS_WITH_MODEL = 100, 300
_SHAPING = ("seed_pairs", "within", "kinds", "right_columns", "many_to_one")
_FOR_LEARNING = (*_SHAPING, "labels", "truth", "oracle", "tplm", "strategy", "seed", "per_round", "replace_edits")
_FOR_APPLYING = ("memory", "brute_force")


def learn(
    data: Any,
    right: Any = None,
    *,
    labels: int | None = None,
    truth: Any = None,
    oracle: Oracle | None = None,
    project: Location | Project | None = None,
    tplm: Location | bool = False,
    strategy: str | None = None,
    engine: str | None = None,
    master: str | None = None,
    **options: Any,
) -> Rules:
    """Ask until the project holds `labels` answers, and return the rules. See `Session` for the other options.

    A `truth` table of `id,entity` or an `oracle` function answers in a person's place. With neither, the questions
    appear in the terminal. `tplm`, which is True, a hub name or a folder, also fine-tunes a language model for
    `apply(rerank=True)`, with questions picked by `strategy`. `labels` is 100 by default, or 300 with a model.
    """
    from alias_em.terminal.questions import TerminalOracle

    check_one_answerer(truth, oracle)
    labels = (LABELS_WITH_MODEL if tplm else LABELS) if labels is None else labels
    opened, by_hand = _project_for(data, project, truth, oracle), truth is None and oracle is None
    if on_spark := spark.wanted(engine, master, data, right):
        spark.refuse(
            tplm=tplm, strategy=strategy, seed_pairs=options.get("seed_pairs"), encoding=options.get("encoding")
        )
        if truth is not None and not (options.get("id") or opened.settings.id):
            raise AliasError("On Spark, --truth needs --id.")
        options["master"] = master
    with _session(data, right, tplm, strategy, by_hand, on_spark, project=opened, **options) as session:
        if truth is not None:
            oracle = truth_oracle(truth, session.dataset)
        say = reporter_for(options.get("quiet", False)).say
        if session.answered and labels:
            more = "" if session.answered < labels else f" To give more, pass --labels {session.answered + 50}."
            say(f"The project holds {session.answered:,} answers.{more}")
        if not session.ask(oracle or TerminalOracle(labels), labels):
            say("There are no more pairs to ask about.")
        return session.finish()


@overload
def apply(data: Any, right: Any = None, *, engine: Literal["spark"], **options: Any) -> "SparkResult": ...
@overload
def apply(data: Any, right: Any = None, **options: Any) -> Result: ...
def apply(
    data: Any,
    right: Any = None,
    *,
    brute_force: bool = False,
    memory: str | int | None = None,
    previous: Any = None,
    rerank: bool = False,
    engine: str | None = None,
    master: str | None = None,
    **options: Any,
) -> "Result | SparkResult":
    """Run `rules`, or the `project`'s, on a list, or on two to link them. A project's answers bind the result.

    The other options are `id`, `ignore`, `functions`, `encoding` and `quiet`. `brute_force` tests every pair
    without indexes, for the same result. `memory`, such as "4GB", is a limit to stay under by spilling to disk.
    `previous` is an earlier output, whose cluster ids are kept. `rerank` lets the project's language model decide
    the pairs in unsure leaves. A Spark DataFrame, or `engine="spark"` with a `master`, runs on Spark.
    """
    if spark.wanted(engine, master, data, right):
        encoding = options.get("encoding")
        spark.refuse(brute_force=brute_force, memory=memory, previous=previous, rerank=rerank, encoding=encoding)
        from alias_em.spark import applying

        return applying.apply(data, right, master, **options)
    with memory_limit(memory), _job(data, right, rerank, **options) as (job, reranker):
        opinion = reranker.opinion if reranker else None
        outcome = run(job.rules, job.records, job.labels, brute_force, job.reporter, opinion)
    result = Result(job.dataset, job.text, outcome, memory, project=job.project, notes=job.notes)
    return result if previous is None else result.with_ids_of(previous)


@overload
def dedupe(data: Any, right: Any = None, *, engine: Literal["spark"], **options: Any) -> "SparkResult": ...
@overload
def dedupe(data: Any, right: Any = None, **options: Any) -> Result: ...
def dedupe(
    data: Any, right: Any = None, *, project: Location | None = None, previous: Any = None, **options: Any
) -> "Result | SparkResult":
    """`learn`, unless the project has finished rules, and then `apply`. With `tplm`, it re-ranks.

    An option that shapes the rules, such as `within` or `seed_pairs`, has them drawn again, with no more questions.
    """
    opened = _project_for(data, project, options.get("truth"), options.get("oracle"))
    unfinished = opened.rules() is None or (opened.settings.columns and not opened.settings.finished)
    learning = {name: value for name, value in options.items() if name not in _FOR_APPLYING}
    if unfinished or (options.get("tplm") and not _has_reranker(opened)):
        learn(data, right, project=opened, **learning)
    elif options.get("seed_pairs") is not None or any(options.get(name) for name in _SHAPING[1:]):
        learning["labels"] = 0
        learn(data, right, project=opened, **learning)
    else:
        reporter_for(options.get("quiet", False)).say(
            f"Using the rules in {opened.folder}. To change them, run `learn`."
        )
    rerank = bool(options.get("tplm")) and _has_reranker(opened)
    applying = {name: value for name, value in options.items() if name not in _FOR_LEARNING}
    return cast(Result, apply(data, right, project=opened, previous=previous, rerank=rerank, **applying))


def explain(
    data: Any, left_id: str | int, right_id: str | int, *, right: Any = None, rerank: bool = False, **options: Any
) -> Explanation:
    """Why one pair came out as it did. The options are `apply`'s. With `rerank`, no clusters are found."""
    with _job(data, right, rerank, **options) as (job, reranker):
        rows, judge, whole = job.dataset.find_pair(left_id, right_id), Judge(job.rules, job.records), None
        if not reranker:
            with contextlib.suppress(AliasError):  # rules too slow for the whole list can still be explained
                whole = run(job.rules, job.records, job.labels, reporter=job.reporter)
        answer = answer_for(judge, job.labels, *rows)
        return explain_pair(job.dataset, judge, rows, answer, whole, reranker.explain if reranker else None)


def plan(data: Any, right: Any = None, **options: Any) -> PlanReport:
    """How the rules would run: each index, its pairs, and the order of the conditions. The options are `apply`'s."""
    job = Job(data, right, **options)
    least = least_wanted(job.records)
    with job.reporter.step("Indexing"):
        return PlanReport.of(make_plan(Judge(job.rules, job.records), least), least)


def labels(
    data: Any,
    right: Any = None,
    *,
    add: Any = None,
    project: Location | None = None,
    id: str | None = None,
    encoding: str | None = None,
) -> pa.Table:
    """A project's answers: `left_id`, `right_id`, `duplicate` and both rows' values. `add` imports a table first."""
    opened = Project(project or default_folder(data))
    if opened.folder is None or (add is None and not opened.folder.is_dir()):
        raise AliasError(f"There is no project {opened.folder or 'named'}. Name one with --project.")
    opened.check_mode(linking=right is not None)
    settings = opened.settings
    dataset = Dataset(read_tables(data, right, encoding), id or settings.id, (), settings.right_columns)
    opened.check_columns(list(dataset.columns), dataset.title, dataset.id_column)
    if add is not None:
        new = read_labels(add, dataset)
        opened.folder.mkdir(parents=True, exist_ok=True)
        add_labels(new, opened.labels)
    compared = [name for name in settings.columns or dataset.columns if name in dataset.columns]
    names = [name for name in compared if name not in (*settings.ignore, *dataset.serial_columns)]
    return labels_table(opened.labels.all(), dataset, dataset.distinct_rows(names or compared))


def show(project: Location | None = None) -> Rules:
    """A project's current rules. By default, the project is the only one in the current folder."""
    return Project(only_project() if project is None else project).require_rules()


def only_project() -> Path:
    if len(found := sorted(Path().glob(f"*{SUFFIX}"))) != 1:
        several = f"There are several projects here: {', '.join(map(str, found))}."
        raise AliasError(f"{several if found else 'There is no project here.'} Name one with --project.")
    return found[0]


def _project_for(data: Any, project: Location | Project | None, truth: Any, oracle: Oracle | None) -> Project:
    """A person's answers always have a folder. Those of a truth or an oracle on a data frame need none."""
    by_hand = truth is None and oracle is None
    return Project.at(project or default_folder(data) or (UNNAMED if by_hand else None))


# These import what they need when they are called: the rules alone need neither scikit-learn nor the model's code.


@contextlib.contextmanager
def _session(
    data: Any, right: Any, tplm: Location | bool, strategy: str | None, by_hand: bool, on_spark: bool, **options: Any
) -> Iterator["Session"]:
    from alias_em.session import Session

    if tplm:
        from alias_em.learning.strategies import DEFAULT_PLAN
        from alias_em.tplm.session import ModelSession

        session = ModelSession(data, right, tplm=tplm, strategy=strategy or DEFAULT_PLAN, wait=not by_hand, **options)
        with contextlib.closing(session):
            yield session
    elif strategy:
        raise AliasError("--strategy picks the questions for a language model. Pass --tplm too.")
    elif on_spark:
        from alias_em.spark.learning import SampledSession

        yield SampledSession(data, right, **options)
    else:
        yield Session(data, right, **options)


@contextlib.contextmanager
def _job(data: Any, right: Any, rerank: bool, **options: Any) -> Iterator[tuple[Job, "Reranker | None"]]:
    if not rerank:
        yield Job(data, right, **options), None
        return
    from alias_em.tplm.reranker import Reranker

    functions = as_functions(options.pop("functions", ()))
    job = Job(data, right, functions=functions, **options)
    reranker = Reranker(job.project, job.records, [*job.text.functions, *functions], job.reporter)
    if job.dataset.is_link and not reranker.fusion.weight:
        # A link's rules were fitted to who wins a partner, which the committee's own score does not know.
        job.reporter.say(f"{reranker.fusion} The rules' result stands.")
        yield job, None
        return
    with contextlib.closing(reranker):
        yield job, reranker


def _has_reranker(project: Project) -> bool:
    from alias_em.tplm.reranker import has_reranker

    return has_reranker(project)
