"""What holds for the whole Python API: typed options, mistyped ones, and inputs that can be read only once."""

import inspect
import os
import re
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
from alias_em.rules.text import Draft
from alias_em.tplm.session import ModelSession
from alias_similarity.runtime.keywords import keywords_of
from tests.helpers import partition, rule, table
from tests.reference import option_meanings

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


def public_callables():
    """Each public function, constructor and method by name, with the docstrings that may describe its parameters."""
    for name, public in {**{name: getattr(alias_em, name) for name in alias_em.__all__}, "Draft": Draft}.items():
        if not inspect.isclass(public):
            yield pytest.param(name, public, public.__doc__, id=name)
            continue
        of_class = " ".join(each.__doc__ or "" for each in public.__mro__ if each.__module__.startswith("alias_"))
        for key, method in inspect.getmembers(public, lambda each: inspect.isroutine(each) and callable(each)):
            is_own = (getattr(method, "__module__", None) or "").startswith("alias_")
            if is_own and (key == "__init__" or not key.startswith("_")):
                yield pytest.param(name, method, f"{method.__doc__} {of_class}", id=f"{name}.{key}")


@pytest.mark.parametrize(("name", "function", "text"), list(public_callables()))
def test_every_public_parameter_is_documented(name, function, text):
    """It is named in backticks, or heads an entry of `Args:`, or is a keyword described among the typed options."""
    missing = {
        each.name
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
        and not re.search(rf"`{each.name}[`=]|^ +{each.name}: ", text or "", re.MULTILINE)
        and not (each.kind is each.KEYWORD_ONLY and each.name in option_meanings())
    }
    assert not missing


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


def test_applying_loads_neither_the_learner_nor_an_extra(small_list):
    script = "import alias_em, sys; alias_em.apply('list.csv', rules='rules.txt').write('o.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    unwanted = ("alias_em.learning", "alias_em.editing", "alias_em.spark.", "alias_em.tplm", "pyspark", "sklearn")
    assert "alias_em.api" in loaded
    assert [name for name in loaded if name.startswith(unwanted)] == []
