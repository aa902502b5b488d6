"""Seconds from a request of the page to its reply, over HTTP: the next question, and the preview of each edit."""

import argparse
import csv
import statistics
import tempfile
import time
from typing import Any

import httpx

from benchmarks import report
from benchmarks.lists import Listing, generated

ANSWERS = 100
READING_SECONDS = 1.0  # a person's least, in which the search for more pairs goes on


class Page:
    def __init__(self, url: str) -> None:
        address, token = url.split("/?token=")
        self._client = httpx.Client(base_url=address, headers={"X-Token": token}, timeout=None, trust_env=False)

    def call(self, name: str, **given: Any) -> Any:
        return self._client.post(f"/api/{name}", json=given).raise_for_status().json()

    def download(self, name: str) -> bytes:
        return self._client.get(f"/download/{name}").raise_for_status().content

    def wait(self, task: str) -> None:
        while (state := self.call("status")[task])["busy"]:
            time.sleep(0.05)
        assert not state["error"], state


def entities(listing: Listing) -> dict[str, str]:
    with listing.truth.open(encoding="utf-8", newline="") as file:
        return {row["id"]: row["entity"] for row in csv.DictReader(file)}


def answer_questions(page: Page, entity: dict[str, str], pause: float) -> list[float]:
    asked, waits = page.call("question"), []
    while asked["answered"] < ANSWERS:
        time.sleep(pause)
        (left, right), start = asked["pair"]["ids"], time.perf_counter()
        asked = page.call("answer", rows=asked["pair"]["rows"], duplicate=entity[left] == entity[right])
        waits.append(time.perf_counter() - start)
    return waits


def edits(nodes: dict[str, Any], name: str, code: str, others: list[str]) -> dict[str, list[dict[str, Any]]]:
    """Each is made to the saved rules, at every node where it can be."""
    leaves = [path for path, node in nodes.items() if "leaf" in node]
    splits = {path: node["parts"][0] for path, node in nodes.items() if "leaf" not in node}
    return {
        "threshold": [
            {"action": "set_threshold", "path": path, "threshold": round(part["threshold"] * 0.9, 3)}
            for path, part in splits.items()
            if not part["yes_no"]
        ],
        "function": [{"action": "set_function", "path": path, "code": f'edit("{name}")'} for path in splits],
        "flip": [{"action": "flip", "path": path} for path in leaves],
        "prune": [{"action": "prune", "path": path, "on": False} for path in splits],
        "split": [{"action": "split", "path": path, "code": f'same("{code}")'} for path in leaves],
        "always": [{"action": "always", "code": f'same("{each}", "{code}")'} for each in others],
        "never": [{"action": "never", "code": f'present("{each}") and not same("{each}")'} for each in others],
    }


def preview(page: Page, saved: str, edit: dict[str, Any]) -> float:
    """As the page does: the edit, and then its counts beside the redrawn tree."""
    start = time.perf_counter()
    text = page.call("edit", text=saved, **edit)
    page.call("describe", text=text)
    page.call("preview", text=text, before=saved)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--pause", type=float, default=READING_SECONDS, help="seconds before each answer")
    arguments = parser.parse_args()
    listing = generated("customers", arguments.rows)

    from alias_em.cli.main import set_up_process

    set_up_process()

    import alias_em

    entity = entities(listing)
    with (
        tempfile.TemporaryDirectory() as project,
        alias_em.ui(*listing.files, id="id", project=project, browser=False, wait=False, quiet=True) as server,
    ):
        page = Page(server.url)

        def row(name: str, waits: list[float]) -> None:
            report.row(name, len(waits), f"{statistics.median(waits):.3f}", f"{max(waits):.3f}")

        report.heading(f"{arguments.rows:,} rows", "times", "median, s", "slowest, s")
        page.wait("learning")
        row("next question", answer_questions(page, entity, arguments.pause))
        page.call("learn")
        page.wait("learning")
        saved, start = page.call("saved")["text"], time.perf_counter()
        nodes = page.call("describe", text=saved)["nodes"]
        row("opening Rules", [time.perf_counter() - start])
        for name, each in edits(nodes, "surname", "zip", ["email", "phone", "street", "dob"]).items():
            row(f"preview: {name}", [preview(page, saved, edit) for edit in each])


if __name__ == "__main__":
    main()
