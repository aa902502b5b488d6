import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import alias_em
from alias_em.project.folder import Project
from alias_em.web.tasks import Task
from tests.helpers import rule, write_csv
from tests.page_client import Client, serve, small_project  # noqa: F401


@pytest.fixture
def page(serve, small_project):  # noqa: F811
    return serve("list.csv", id="id")


def groups(page, search=""):
    return [{row["id"] for row in cluster["rows"]} for cluster in page("clusters", search=search)["clusters"]]


def test_only_the_printed_address_is_answered(page):
    port, token = page.address.rpartition(":")[2], {"X-Token": page.token}
    assert page.address.startswith("http://127.0.0.1:")
    home = page.http.get(page.url)
    assert home.status_code == 200
    assert "default-src 'none'" in home.headers["content-security-policy"]
    assert page.http.get("/").status_code == page.http.get("/?token=é").status_code == 403
    assert page.http.get("/download/rules.txt").status_code == 403
    for headers in (
        {},
        {"X-Token": page.token[:-1]},
        {**token, "Host": f"example.com:{port}"},
        {**token, "Origin": "http://example.com"},
        {**token, "Origin": "http://127.0.0.1:1"},
        {**token, "Origin": "null"},
    ):
        assert page.http.post("/api/status", json={}, headers=headers).status_code == 403
    assert page.http.post("/api/status", json={}, headers={**token, "Origin": page.address}).status_code == 200


def test_no_request_names_a_file_or_runs_code(page):
    page.run()
    for path in ("/static/..%2Fserver.py", "/static/index.html", "/download/..%2Flist.csv", "/download/list.csv"):
        assert page.http.get(path, headers={"X-Token": page.token}).status_code in (400, 404)
    for text in ("rules.txt", str(Path("rules.txt").resolve()), rule('open("made", "w")')):
        page("describe", 400, text=text)
        page("preview", 400, text=text, before=text)
        page("dial", 400, text=text)
        page("save", 400, text=text, begun_from=page("saved")["text"])
    page("edit", 400, text=page("saved")["text"], action="save", path="made")
    assert not Path("made").exists()


def test_a_malformed_request_gets_a_message(page):
    assert "rows" in page("answer", 400, rows="a", duplicate=True)["error"]
    assert "no such rows" in page("correct", 400, rows=[0, 99], duplicate=True)["error"]
    assert "Run the rules" in page("clusters", 400)["error"]
    page("status", 400, bench=1)
    page("close", 404)
    for body, status in ((b"[", 400), (b"[]", 400), (b" " * 4_000_001, 413)):
        assert page.http.post("/api/status", content=body, headers={"X-Token": page.token}).status_code == status


def test_two_tabs_do_not_overwrite_each_others_rules(page):
    saved = page("saved")["text"]
    first, second = (page("edit", text=saved, action="set_threshold", threshold=each) for each in (0.5, 0.95))
    page("save", text=first, begun_from=saved)
    page("save", 409, text=second, begun_from=saved)
    assert alias_em.show("list.alias").text == first


def test_two_tabs_do_not_overwrite_each_others_answers(page):
    rows = page("question")["pair"]["rows"]
    page("answer", rows=rows, duplicate=True)
    assert page("answer", rows=rows, duplicate=True)["answered"] == 1
    page("answer", 409, rows=rows, duplicate=False)
    page("undo", 409, answered=0)
    assert [label.duplicate for label in Project("list.alias").labels.all()] == [True]


def test_the_command_line_shares_the_project(page, cli):
    assert "clusters         3" in cli("apply list.csv -o out.csv").stdout
    page.run()
    write_csv("known.csv", "left_id,right_id,duplicate", "a,d,yes")
    cli("labels list.csv --import known.csv")
    assert page("summary")["stale"]
    assert page("answers")["pairs"][0]["ids"] == ["a", "d"]
    Path("list.alias/rules.txt").write_text(rule('same("city")'))
    assert page("saved")["text"] == rule('same("city")')
    assert page("saved")["versions"][0]["note"] == "in rules.txt"


def test_a_split_and_a_join_become_answers_that_bind(page):
    page.run()
    assert groups(page) == [{"a", "b"}]
    assert groups(page, "york SMITH") == [{"d"}]
    assert not page("why", rows=[0, 3])["together"]
    page("join", rows=[0, 3])
    page.run()
    assert groups(page) == [{"a", "b", "d"}]
    assert page("split", rows=[0]) == 2
    page.run()
    assert groups(page, "anna leeds") == [{"a"}]
    page("join", rows=[1, 0])
    page.run()
    assert {"a", "b"} <= groups(page)[0]
    assert "one cluster" in page("split", 400, rows=[0, 2])["error"]


def test_a_column_can_be_left_out_and_brought_back(page):
    def kinds():
        assert page.finish("learning")["error"] is None
        return {column["name"]: column["kind"] for column in page("columns")["columns"]}

    page("set_columns", kinds={"name": "short text"}, ignore=["city"])
    assert kinds() == {"id": None, "name": "short text", "city": None}
    page("set_columns", kinds={"city": "code"}, ignore=[])
    assert kinds() == {"id": None, "name": "short text", "city": "code"}
    page("set_columns", kinds={}, ignore=["name", "city"])
    assert "no column to compare" in page.finish("learning")["error"]


def test_two_lists_are_linked(serve, people):  # noqa: F811
    left, right, entity = people[0][:150], people[0][150:300], dict(people[1].astype(str).to_numpy())
    page = serve(left, right, id="id")
    asked = page("question")
    while asked["answered"] < 20:
        first, second = asked["pair"]["ids"]
        asked = page("answer", rows=asked["pair"]["rows"], duplicate=entity[first] == entity[second])
    page("learn")
    assert page.finish("learning")["error"] is None
    saved = page("saved")["text"]
    assert page("edit", 400, text=f"{saved}if", action="never", code="same(ALL)")["line"] == saved.count("\n") + 1
    edited = page("edit", text=saved, action="never", code='present("surname")')
    assert page("preview", text=edited, before=saved)["lost"]["count"] > 0
    page.run()
    rows = [row["row"] for row in page("clusters")["clusters"][0]["rows"]]
    assert page("why", rows=rows)["together"]
    assert "one from each list" in page("join", 400, rows=[0, 1])["error"]


def test_a_cancelled_task_stops_at_its_next_report():
    task, started, go_on, finished = Task(), threading.Event(), threading.Event(), []

    def work():
        with task.step("Comparing", 4) as advance:
            advance(1)
            started.set()
            go_on.wait()
            advance(1)
        finished.append(True)

    task.start("Reading", work)
    started.wait()
    assert (task.state()["title"], task.state()["share"]) == ("Comparing", 0.25)
    task.cancel()
    go_on.set()
    task.wait(60)
    assert not (finished or task.state()["busy"] or task.state()["error"])


def test_the_command_prints_its_address_and_serves_it(small_list):
    command = [sys.executable, "-m", "alias_em", "ui", "list.csv", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert Client(process.stdout.readline().strip())("status")["rows"] == 4
        finally:
            process.terminate()


def test_a_busy_port_or_a_missing_list_is_a_plain_error(cli, small_list):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in cli("ui list.csv --no-browser --port", taken.getsockname()[1], status=2).stderr
    assert "no file" in cli("ui absent.csv --no-browser", status=2).stderr


def test_rows_that_differ_only_in_their_id_are_asked_about_and_split(serve):  # noqa: F811
    write_csv("list.csv", "id,vendor,amount", *(f"{id},Bolin Ltd,99.00" for id in "abc"))
    page = serve("list.csv", id="id")
    asked = page("question")
    assert asked["note"] == 'These rows differ only in "id".'
    assert page("answer", rows=asked["pair"]["rows"], duplicate=True)["pair"] is None
    page("learn")
    assert page.finish("learning")["error"] is None
    page.run()
    assert groups(page) == [{"a", "b", "c"}]
    page("split", rows=[0])
    page.run()
    assert groups(page) == [{"b", "c"}]
