"""The workbench: a local page that only translates to the Python API."""

import contextlib
import webbrowser
from typing import Any, Unpack

from alias_em.options import ModelOptions
from alias_em.streams import rereadable, rereadable_options
from alias_em.terminal.progress import reporter_for
from alias_em.web.server import Server, listen
from alias_em.web.workbench import Workbench
from alias_similarity.runtime.keywords import checks_keywords


@checks_keywords
def ui(
    data: Any,
    right: Any = None,
    *,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
    **options: Unpack[ModelOptions],
) -> Server:
    """Serve a page for labelling, editing rules and browsing results on this machine, and print its address.

    `data` is the list, and `right` a second one to link it with. `port` is any free one by default. `browser` opens
    the page. This returns at Ctrl-C; without `wait`, as in a notebook, it returns at once: stop the server with
    `close()`. The `options` are described in `ModelOptions`.
    """
    reporter = reporter_for(options.pop("quiet", False))
    with contextlib.ExitStack() as on_failure:
        listener = on_failure.enter_context(listen(port))
        with reporter.step("Reading"):
            bench = Workbench(rereadable(data), rereadable(right), dict(rereadable_options(options)))
            server = Server(bench, listener)
        on_failure.pop_all()
    print(server.url, flush=True)
    if browser:
        webbrowser.open(server.url)
    if wait:
        reporter.say("Open that address in a browser. Ctrl-C stops the page; answers and saved rules are kept.")
        with contextlib.suppress(KeyboardInterrupt), server:
            server.wait()
    return server
