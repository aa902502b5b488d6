"""From a request of the page to its reply, over HTTP. Answers come at once, with no time to read."""

import contextlib
import statistics
import sys
import tempfile
import time

import alias_em
from benchmarks.interfaces import Timings, seconds
from benchmarks.lists import Listing
from benchmarks.page import Page, answer_questions, edits, entities, preview


def timings(listing: Listing) -> Timings:
    entity, start = entities(listing), time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as project,
        contextlib.redirect_stdout(sys.stderr),  # the page's address is no part of the table
        alias_em.ui(*listing.files, id="id", project=project, browser=False, wait=False, quiet=True) as server,
    ):
        page = Page(server.url)
        page.wait("learning")
        taken = {"first question": time.perf_counter() - start}
        taken["next question"] = statistics.median(answer_questions(page, entity, 0))
        taken["drawing the rules"] = seconds(lambda: (page.call("learn"), page.wait("learning")))
        saved = page.call("saved")["text"]
        taken["opening Rules"] = seconds(lambda: page.call("describe", text=saved))
        tried = edits(page.call("describe", text=saved)["nodes"], "name", "phone", ["born", "address"])
        taken["preview"] = statistics.median(preview(page, saved, edit) for each in tried.values() for edit in each)
        taken["run"] = seconds(lambda: (page.call("run"), page.wait("running"), page.call("clusters")))
        taken["search"] = seconds(lambda: page.call("clusters", search="smith"))
        taken["why"] = seconds(lambda: page.call("why", rows=[0, 1]))
        taken["first audit question"] = seconds(lambda: page.call("audit_question"))
        taken["merged download"] = seconds(lambda: page.download("merged.csv"))
    for name, each in taken.items():
        yield f"page: {name}", each, None
