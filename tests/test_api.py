"""What holds for the whole Python API: typed options, mistyped ones, and inputs that can be read only once."""

import inspect
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import duckdb
import pyarrow as pa
import pytest

import alias_em
from alias_em.applying.job import Job
from alias_em.options import JobOptions, SessionOptions
from alias_em.tplm.session import ModelSession
from alias_similarity.runtime.keywords import keywords_of
from tests.helpers import partition, rule, table

ROOT = Path(__file__).parents[1]
FUNCTIONS = ["add", "apply", "audit", "dedupe", "evaluate", "explain", "labels", "learn", "merge", "plan", "show", "ui"]
CHECKED = [
    *(getattr(alias_em, name) for name in [*FUNCTIONS, "Result", "Session", "Index", "Editor", "AuditSession", "diff"]),
    ModelSession,
]


@pytest.mark.parametrize("public", CHECKED)
def test_a_mistyped_option_is_named_with_the_right_one(public):
    with pytest.raises(alias_em.AliasError, match=r'no option "projet"\. Did you mean "project"'):
        public(projet="list.alias")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments(name):
    function = getattr(alias_em, name)
    assert [each for each in inspect.signature(function).parameters if f"`{each}" not in function.__doc__] == []


@pytest.mark.parametrize(("taker", "options"), [(Job, JobOptions), (alias_em.Session, SessionOptions)])
def test_the_declared_options_are_those_that_are_taken(taker, options):
    assert set(keywords_of(taker.__init__)) - {"read_sample"} == {"data", "right", *options.__annotations__}


def test_mypy_catches_a_wrong_option():
    lines = [
        "import alias_em",
        'result: alias_em.Result = alias_em.dedupe("a.csv", id="id", labels=50, within=["zip"], memory="4GB")',
        'alias_em.dedupe("a.csv", lables=50)',
        'alias_em.apply("a.csv", brute_force="yes")',
        'alias_em.learn("a.csv", memory="4GB")',
        'alias_em.add("a.csv", result, id=3)',
        'alias_em.dedup("a.csv")',
    ]
    Path("use.py").write_text("\n".join(lines))
    packages = os.pathsep.join(str(ROOT / each) for each in (".", "engine", "similarity"))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-site-packages", "use.py"]
    found = subprocess.run(command, env=os.environ | {"MYPYPATH": packages}, capture_output=True, text=True).stdout
    assert {line.split(":")[1] for line in found.splitlines() if ": error:" in line} == set("34567"), found


def stream(frame):
    return pa.table(frame).to_reader()


@pytest.mark.parametrize("kind", [stream, lambda frame: duckdb.from_arrow(stream(frame))])
def test_dedupe_reads_a_stream_once(people, kind):
    frame, options = people[0][:150], {"id": "id", "labels": 10, "quiet": True}
    whole = alias_em.dedupe(frame, truth=people[1], ignore=["zip"], **options)
    data = kind(frame)
    result = alias_em.dedupe(data, truth=kind(people[1]), previous=kind(whole.table), ignore=iter(["zip"]), **options)
    assert partition(result.cluster_ids) == partition(whole.cluster_ids)
    assert len(result.table) == 150
    assert isinstance(result.table, pa.Table if kind is stream else duckdb.DuckDBPyRelation)


def test_a_link_and_the_page_read_their_streams_once(people, monkeypatch):
    left, right = people[0][:60], people[0][60:120]
    result = alias_em.dedupe(stream(left), stream(right), id="id", truth=people[1], labels=5, quiet=True)
    assert result.summary.rows == 120
    monkeypatch.setattr("alias_em.web.Server", lambda bench, listener: Mock(bench=bench, listener=listener))
    server = alias_em.ui(stream(left), id="id", browser=False, wait=False, quiet=True)
    server.listener.close()
    bench = server.bench
    bench.reopen()
    bench.close()
    assert len(bench.session.dataset) == 60


def test_explain_says_when_the_whole_list_is_too_slow(monkeypatch):
    monkeypatch.setattr("alias_engine.planning.feasibility.MOST_COMPARISONS", 0)
    why = alias_em.explain(table(name=["ann", "anne", "bo"]), 1, 2, rules=rule('edit("name") >= 0.5'), quiet=True)
    assert (why.duplicate, why.same_cluster) == (True, None)
    assert "too slow for the whole list" in str(why)


def test_explain_hides_no_other_error():
    @alias_em.similarity("name")
    def fussy(a, b):
        return 1 / ("bo" not in (a, b))

    with pytest.raises(alias_em.AliasError, match="fussy"):
        alias_em.explain(table(name=["ann", "anne", "bo"]), 1, 2, rules=rule('fussy("name") >= 1'), functions=fussy)
