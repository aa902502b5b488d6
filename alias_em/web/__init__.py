"""The workbench: a local page that only translates to the Python API."""

import contextlib
import webbrowser
from typing import Any

from alias_em.reporting import reporter_for
from alias_em.web.server import Server, listen
from alias_em.web.workbench import Workbench


def ui(
    data: Any, right: Any = None, *, port: int = 0, browser: bool = True, wait: bool = True, **options: Any
) -> Server:
    """Serve the page on this machine and print its address. The other options are `Session`'s.

    This returns at Ctrl-C. Without `wait`, as in a notebook, it returns at once: stop the server with `close()`.
    """
    reporter = reporter_for(options.pop("quiet", False))
    with contextlib.ExitStack() as on_failure:
        listener = on_failure.enter_context(listen(port))
        with reporter.step("Reading"):
            server = Server(Workbench(data, right, options), listener)
        on_failure.pop_all()
    print(server.url, flush=True)
    if browser:
        webbrowser.open(server.url)
    if wait:
        reporter.say("Open that address in a browser. Ctrl-C stops the page; answers and saved rules are kept.")
        with contextlib.suppress(KeyboardInterrupt), server:
            server.wait()
    return server
