"""The public functions for learning rules and applying them. The command line only translates to these."""

from __future__ import annotations  # or checking keywords would import the lazy names in the signatures

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

import pyarrow as pa

from alias_em import spark
from alias_em.applying.explanation import Explanation, explain_pair
from alias_em.applying.job import Job
from alias_em.applying.plan import PlanReport
from alias_em.applying.result import Result
from alias_em.data.arguments import Location, as_functions
from alias_em.data.dataset import Dataset, read_tables
from alias_em.data.locations import UNNAMED, default_folder, only_project
from alias_em.data.truth import truth_oracle
from alias_em.options import (
    AnswerOptions,
    ApplyOptions,
    DedupeOptions,
    ExplainOptions,
    JobOptions,
    LearnOptions,
    ListOptions,
    SessionOptions,
    ShapingOptions,
    select,
)
from alias_em.outputs.updating import as_earlier
from alias_em.project.folder import Project
from alias_em.project.label_exchange import add_labels, labels_table, read_labels
from alias_em.questions import check_one_answerer
from alias_em.rules.drift import check_columns, check_run
from alias_em.rules.text import Rules
from alias_em.rules.wording import counted
from alias_em.streams import rereadable, rereadable_options
from alias_em.terminal.progress import reporter_for
from alias_engine.clustering.identical_rows import answer_for
from alias_engine.execution import least_wanted, run
from alias_engine.matching.judge import Judge
from alias_engine.matching.search import make_plan
from alias_engine.planning.feasibility import TooSlowError
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.spill import memory_limit
lazy from alias_em.editing import Dial, Editor
lazy from alias_em.learning.session import Session
lazy from alias_em.learning.strategies import DEFAULT_PLAN
lazy from alias_em.rules.dial import notch_words
lazy from alias_em.spark import applying
lazy from alias_em.spark.learning import SampledSession
lazy from alias_em.spark.result import SparkResult
lazy from alias_em.terminal.questions import TerminalOracle
lazy from alias_em.tplm.reranker import Reranker, has_reranker
lazy from alias_em.tplm.session import ModelSession

LABELS, LABELS_WITH_MODEL = 100, 300
_LOCAL_ONLY = ("brute_force", "memory", "previous", "encoding")


@checks_keywords
def learn(data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[LearnOptions]) -> Rules:
    """Learn rules for a list, by asking about pairs of rows until the project holds `labels` answers.

    `data` is the list, and `right` a second one to link it with. A Spark DataFrame, or `engine="spark"`, runs on
    Spark. The `options` are described in `LearnOptions`.
    """
    truth, oracle, labels = options.get("truth"), options.get("oracle"), options.get("labels")
    check_one_answerer(truth, oracle)
    if labels is None:
        labels = LABELS_WITH_MODEL if options.get("tplm") else LABELS
    options["project"] = opened = _project_for(data, options)
    if on_spark := spark.wanted(engine, options.get("master"), data, right):
        spark.refuse(**{name: options.get(name) for name in ("tplm", "strategy", "seed_pairs", "encoding")})
        if truth is not None and not (options.get("id") or opened.settings.id):
            raise AliasError("On Spark, --truth needs --id.")
    with _session(data, right, on_spark, rereadable_options(options)) as session:
        if truth is not None:
            oracle = truth_oracle(truth, session.dataset)
        say = reporter_for(options.get("quiet", False)).say
        if session.answered and labels:
            more = "" if session.answered < labels else f" To give more, pass --labels {session.answered + 50}."
            say(f"The project holds {counted(session.answered, 'answer')}.{more}")
        if not session.ask(oracle or TerminalOracle(labels), labels):
            say("There are no more pairs to ask about.")
        return session.finish()


@overload
def apply(
    data: Any, right: Any = None, *, engine: Literal["spark"], **options: Unpack[ApplyOptions]
) -> SparkResult: ...
@overload
def apply(data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[ApplyOptions]) -> Result: ...
@checks_keywords
def apply(
    data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[ApplyOptions]
) -> Result | SparkResult:
    """Run `rules`, or the `project`'s, on a list, or on two to link them. The project's answers overrule the rules.

    `data` is the list, and `right` the second one. A Spark DataFrame, or `engine="spark"`, runs on Spark. The
    `options` are described in `ApplyOptions`.
    """
    if spark.wanted(engine, options.get("master"), data, right):
        spark.refuse(**{name: options.get(name) for name in (*_LOCAL_ONLY, "rerank")})
        return applying.apply(data, right, options.get("master"), **select(JobOptions, options))
    return run_locally(data, right, options)


def run_locally(data: Any, right: Any, options: ApplyOptions, checked: bool = True) -> Result:
    """`apply` without Spark. Unless `checked`, a list that no longer fits the rules is run too, as an audit needs."""
    memory, previous = options.get("memory"), options.get("previous")
    with memory_limit(memory):
        earlier = None if previous is None else as_earlier(previous)  # first, so that a mistake in it costs no run
        with _job(data, right, options) as (job, reranker):
            if checked:
                check_columns(job.rules, job.records, job.dataset.title)
            scorer, brute_force = reranker.scorer if reranker else None, options.get("brute_force", False)
            outcome = run(job.rules, job.records, job.labels, brute_force, job.reporter, scorer)
            if checked:
                check_run(outcome, job.dataset.title)
    result = Result(job.dataset, job.text, outcome, memory, project=job.project, notes=job.notes)
    return result if earlier is None else result.with_ids_of(earlier)


@overload
def dedupe(
    data: Any, right: Any = None, *, engine: Literal["spark"], **options: Unpack[DedupeOptions]
) -> SparkResult: ...
@overload
def dedupe(data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[DedupeOptions]) -> Result: ...
@checks_keywords
def dedupe(
    data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[DedupeOptions]
) -> Result | SparkResult:
    """Deduplicate a list: `learn`, unless the project has finished rules, and then `apply`. With `tplm`, it re-ranks.

    `data`, `right` and `engine` are as for those two. The `options` are described in `DedupeOptions`. One that shapes
    the rules, such as `within` or `seed_pairs`, has them drawn again, with no more questions.
    """
    if spark.wanted(engine, options.get("master"), data, right):
        spark.refuse(**{name: options.get(name) for name in _LOCAL_ONLY})
    else:
        data, right = rereadable(data), rereadable(right)
    if options.get("previous") is not None:  # first, so that a mistake in it costs no questions
        options["previous"] = as_earlier(options["previous"])
    options = rereadable_options(options)
    options["project"] = opened = _project_for(data, options)
    unfinished = opened.rules() is None or (opened.settings.columns and not opened.settings.finished)
    learning, applying = select(LearnOptions, options), select(ApplyOptions, options)
    if unfinished or (options.get("tplm") and not _has_reranker(opened)):
        learn(data, right, engine=engine, **learning)
    elif options.get("seed_pairs") is not None or any(select(ShapingOptions, options).values()):
        learning["labels"] = 0
        learn(data, right, engine=engine, **learning)
    else:
        reporter_for(options.get("quiet", False)).say(
            f"Using the rules in {opened.folder}. To change them, run `learn`."
        )
    applying["rerank"] = bool(options.get("tplm")) and _has_reranker(opened)
    return apply(data, right, engine=engine, **applying)


@checks_keywords
def explain(
    data: Any, left_id: str | int, right_id: str | int, *, right: Any = None, **options: Unpack[ExplainOptions]
) -> Explanation:
    """Explain why the rules call one pair of rows duplicates or distinct. With `rerank`, no clusters are found.

    `left_id` and `right_id` name two rows of `data`, or in a link one of `data` and one of `right`. The `options` are
    described in `ExplainOptions`.
    """
    with _job(data, right, options) as (job, reranker):
        rows, judge = job.dataset.find_pair(left_id, right_id), Judge(job.rules, job.records)
        whole, too_slow = None, None
        if not reranker:
            try:
                whole = run(job.rules, job.records, job.labels, reporter=job.reporter)
            except TooSlowError as refusal:  # one pair can still be explained
                too_slow = str(refusal)
        answer = answer_for(judge, job.labels, *rows)
        found = explain_pair(job.dataset, judge, rows, answer, whole, reranker.explain if reranker else None)
        return replace(found, too_slow=too_slow)


@checks_keywords
def plan(data: Any, right: Any = None, **options: Unpack[JobOptions]) -> PlanReport:
    """Report how the rules would run, without running them: each index, its pairs, and the order of the conditions.

    `data` is the list, and `right` the second one of a link. The `options` are described in `JobOptions`.
    """
    job = Job(data, right, **options)
    least = least_wanted(job.records)
    with job.reporter.step("Indexing"):
        return PlanReport.of(make_plan(Judge(job.rules, job.records), least), least)


@checks_keywords
def labels(data: Any, right: Any = None, *, add: Any = None, **options: Unpack[ListOptions]) -> pa.Table:
    """Return a project's answers as a table of `left_id`, `right_id`, `duplicate` and both rows' values.

    `data` is the list, and `right` the second one of a link. `add` is a table of `left_id,right_id,duplicate` to
    import first. The `options` are described in `ListOptions`.
    """
    opened, id, encoding = (
        Project.at(options.get("project") or default_folder(data)),
        options.get("id"),
        options.get("encoding"),
    )
    if opened.folder is None or (add is None and not opened.folder.is_dir()):
        raise AliasError(f"There is no project {opened.folder or 'named'}. Name one with --project.")
    opened.check_mode(linking=right is not None)
    settings = opened.settings
    tables = read_tables(data, right, encoding)
    opened.name_columns(tables, id or settings.id)
    dataset = Dataset(tables, id or settings.id, (), settings.right_columns)
    opened.check_columns(dataset)
    if add is not None:
        new = read_labels(add, dataset)
        opened.folder.mkdir(parents=True, exist_ok=True)
        add_labels(new, opened.labels)
    compared = [name for name in settings.columns or dataset.columns if name in dataset.columns]
    names = [name for name in compared if name not in (*settings.ignore, *dataset.serial_columns)]
    return labels_table(opened.labels.all(), dataset, dataset.distinct_rows(names or compared))


@checks_keywords
def dial(
    data: Any,
    right: Any = None,
    *,
    careful: int = 0,
    generous: int = 0,
    save: bool = False,
    project: Location | None = None,
    id: str | None = None,
    ignore: str | Iterable[str] = (),
    functions: Any = (),
    encoding: str | None = None,
    quiet: bool = False,
) -> Dial:
    """Turn the rules' dial from careful to generous, and show what each notch joins and the pairs at the margin.

    `data` is the list, and `right` the second one of a link. Give the number of notches as `careful` or as `generous`.
    With `save`, the turned rules become the project's. The other options are `apply`'s.
    """
    if careful and generous:
        raise AliasError("Turn the dial one way: pass --careful or --generous.")
    if save and not (careful or generous):
        raise AliasError("There is no turn to save. Pass --careful N or --generous N too.")
    reporter = reporter_for(quiet)
    with reporter.step("Trying each notch"):
        editor = Editor(data, right, project=project, id=id, ignore=ignore, functions=functions, encoding=encoding)
        found = editor.dial(generous - careful)
    if save:
        version = editor.save(found.rules, f"with the dial: {notch_words(found.chosen)}")
        reporter.say(f"Saved as version {version.number}.")
    elif found.chosen:
        reporter.say("Nothing is saved. To keep this turn, pass --save.")
    return found


@checks_keywords
def show(project: Location | None = None) -> Rules:
    """Return the current rules of a `project`, which by default is the only one in the current folder."""
    return Project(only_project() if project is None else project).require_rules()


def _project_for(data: Any, options: LearnOptions) -> Project:
    """The project to learn in. It has a folder, unless a truth or an oracle answers about a data frame."""
    return Project.at(options.get("project") or default_folder(data) or (UNNAMED if _by_hand(options) else None))


def _by_hand(options: AnswerOptions) -> bool:
    return options.get("truth") is None and options.get("oracle") is None


# These import what they need when they are called: the rules alone need neither scikit-learn nor the model's code.


@contextlib.contextmanager
def _session(data: Any, right: Any, on_spark: bool, given: LearnOptions) -> Iterator[Session]:
    tplm, strategy, options = given.get("tplm"), given.get("strategy"), select(SessionOptions, given)
    if tplm:
        wait = not _by_hand(given)
        session = ModelSession(data, right, tplm=tplm, strategy=strategy or DEFAULT_PLAN, wait=wait, **options)
        with contextlib.closing(session):
            yield session
    elif strategy:
        raise AliasError("--strategy picks the questions for a language model. Pass --tplm too.")
    elif on_spark:
        yield SampledSession(data, right, master=given.get("master"), **options)
    else:
        yield Session(data, right, **options)


@contextlib.contextmanager
def _job(data: Any, right: Any, given: ExplainOptions) -> Iterator[tuple[Job, Reranker | None]]:
    options = select(JobOptions, given)
    if not given.get("rerank"):
        yield Job(data, right, **options), None
        return
    options["functions"] = functions = as_functions(options.get("functions"))
    job = Job(data, right, **options)
    reranker = Reranker(job.project, job.records, [*job.text.functions, *functions], job.reporter)
    if job.dataset.is_link and not reranker.fusion.weight:
        # A link's rules were fitted to who wins a partner, which the committee's own score does not know.
        job.reporter.say(f"{reranker.fusion} The rules' result stands.")
        yield job, None
        return
    with contextlib.closing(reranker):
        yield job, reranker


def _has_reranker(project: Project) -> bool:
    return has_reranker(project)
