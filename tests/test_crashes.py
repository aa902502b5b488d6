"""Kills, Ctrl-C, a full disk and a read-only install lose nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psutil
import pytest

import alias_em
import alias_engine
import alias_similarity
from alias_em.project.folder import Project
from alias_engine.io.atomic import replacing
from benchmarks import kills
from tests.helpers import read_csv, rule, write_csv

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
PROGRAM = [sys.executable, "-m", "alias_em"]


def test_kills_lose_nothing(tmp_path):
    assert [each["kills"] for each in kills.soak(tmp_path, kills_each=2).values()] == [2] * 3


def test_the_soak_notices_a_part_of_an_output(tmp_path):
    soak = kills.Soak(tmp_path, seed=0)
    Path("out.csv").write_text("".join(Path("out.csv").read_text().splitlines(keepends=True)[:100]))
    with pytest.raises(kills.LostWorkError, match="neither the old output nor the new"):
        soak.check_outputs()


def test_a_killed_writers_draft_is_cleared_away_and_a_live_ones_is_not():
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        abandoned, live = (Path(f".out.csv.{pid}-1.part") for pid in (ended.pid, os.getppid()))
    abandoned.touch()
    live.touch()
    with replacing(Path("out.csv")) as draft:
        draft.write_text("new")
    assert set(Path().iterdir()) == {live, Path("out.csv")}


@contextmanager
def full_disk(beyond):
    """No file can grow past this size."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (beyond, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.jsonl", "out.xlsx"])
def test_a_full_disk_keeps_the_earlier_output(cli, people_files, name):
    Path("rules.txt").write_text(rule('same("email")'))
    cli(f"apply people.csv --rules rules.txt -o {name}")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with full_disk(beyond=4096):
        told = cli(f"apply people.csv --rules rules.txt -o {name}", status=2).stderr
    assert f"{name} cannot be written" in told
    assert "The earlier file is as it was" in told
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_refuses_an_answer_and_new_rules_and_keeps_the_earlier_ones(small_list):
    session = alias_em.Session("list.csv", id="id")
    session.question()
    session.answer(True)
    rules = session.finish()
    session.question()
    with full_disk(beyond=16):
        with pytest.raises(alias_em.AliasError, match="cannot be"):
            session.answer(False)
        with pytest.raises(alias_em.AliasError, match="cannot be written"):
            session.project.save_rules(alias_em.Rules(rule('same("city")')))
    assert (session.answered, len(Project("list.alias").labels.all()), alias_em.show()) == (1, 1, rules)
    session.answer(False)
    assert [label.duplicate for label in Project("list.alias").labels.all()] == [True, False]


def test_ctrl_c_in_the_middle_of_a_query_ends_with_a_message(small_list):
    duckdb.connect("shop.duckdb").close()
    Path("out.csv").write_text("earlier")
    endless = "shop.duckdb::SELECT max(hash(range)) FROM range(1000000000000)"
    command = [*PROGRAM, "apply", endless, "--rules", "rules.txt", "-o", "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_allow_ctrl_c) as run:
        try:
            process = psutil.Process(run.pid)
            while not any(file.path.endswith("shop.duckdb") for file in process.open_files()):
                time.sleep(0.05)
            time.sleep(0.5)
            run.send_signal(signal.SIGINT)
            told = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert (run.returncode, "Traceback" in told, "Stopped" in told) == (130, False, True), told
    assert Path("out.csv").read_text() == "earlier"


def _allow_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background ignores it


def test_ctrl_c_while_writing_leaves_the_earlier_file():
    Path("out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(Path("out.csv")) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "earlier"}


def test_a_read_only_install_with_no_home_works(tmp_path):
    install = tmp_path / "install"
    for package in (alias_em, alias_engine, alias_similarity):
        shutil.copytree(package.__path__[0], install / package.__name__, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, so a file stands wherever a cache folder would go.
    folders = [install, *(path for path in install.rglob("*") if path.is_dir())]
    for folder in folders:
        (folder / "__pycache__").touch()
        folder.chmod(0o555)
    nowhere = str(install / "__pycache__" / "home")
    settings = {"PYTHONPATH": str(install), "HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": ""}
    write_csv("list.csv", "name", "Ann", "Bob", "ANN")
    Path("rules.txt").write_text(rule('same("name")'))
    before = set(install.rglob("*"))
    try:
        command = [*PROGRAM, "apply", "list.csv", "--rules", "rules.txt", "-o", "out.csv"]
        subprocess.run(command, env=os.environ | settings, check=True)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert [row[1] for row in read_csv("out.csv")[1:]] == ["1", "2", "1"]
    assert set(install.rglob("*")) == before
