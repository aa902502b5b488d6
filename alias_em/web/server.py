"""The page's HTTP server: who may ask, and how a request becomes a call."""

import json
import secrets
import shutil
import socket
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import uvicorn
from pydantic import ConfigDict, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from alias_em.editing.editor import ConflictError
from alias_em.web import labelling, results, rules
from alias_em.web.workbench import Workbench
from alias_similarity.errors import AliasError

_HOST = "127.0.0.1"
_MOST_BYTES = 4_000_000
_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}  # a system's own table can be wrong
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_CALLS: dict[str, Callable[..., Any]] = {
    call.__name__: validate_call(call, config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))  # type: ignore[call-overload]
    for call in (*labelling.CALLS, *rules.CALLS, *results.CALLS)
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise AliasError(f"Port {port} cannot be used ({error}). Choose another --port, or leave it out.") from None


class Server:
    """Serves the page from a thread of its own. `url` is its address, with the token that it demands."""

    def __init__(self, workbench: Workbench, listener: socket.socket) -> None:
        port, self._token = listener.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://{_HOST}:{port}/?token={self._token}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (_HOST, "localhost")}
        self._workbench = workbench
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        self._assets = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}
        routes = [
            Route("/", lambda request: FileResponse(_STATIC / "index.html", media_type="text/html")),
            Route("/static/{name}", self._asset),
            Route("/api/{name}", self._call, methods=["POST"]),
            Route("/download/{name}", self._download),
        ]
        self._app = Starlette(routes=routes, max_body_size=_MOST_BYTES)
        config = uvicorn.Config(
            self._guard,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
            access_log=False,  # an address holds the token
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until the server stops."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl-C cannot interrupt a join without a timeout

    def close(self) -> None:
        """Stop the server, and cancel any work that it has begun."""
        self._server.should_exit = True
        self._workbench.close()
        self._thread.join(5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return self.url

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(Request(scope))
        await (PlainTextResponse(objection, 403) if objection else self._app)(scope, receive, send_with_headers)

    def _objection(self, request: Request) -> str | None:
        """Why a request is refused, or None. Only the page's scripts and styles, which hold no data, need no token."""
        host, origin = request.headers.get("host"), request.headers.get("origin")
        token = request.headers.get("x-token") or request.query_params.get("token", "")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return "This page answers only at the address that alias-em printed."
        if request.scope["path"].startswith("/static/") or secrets.compare_digest(token.encode(), self._token.encode()):
            return None
        return "Open the whole address that alias-em printed, with its token."

    def _asset(self, request: Request) -> Response:
        path = self._assets.get(request.path_params["name"])
        return FileResponse(path, media_type=_TYPES[path.suffix]) if path else _refusal("There is no such file.", 404)

    async def _call(self, request: Request) -> Response:
        if (call := _CALLS.get(request.path_params["name"])) is None:
            return _refusal("There is no such call.", 404)
        try:
            arguments = json.loads(await request.body())
        except ValueError, RecursionError:
            arguments = None
        if not isinstance(arguments, dict):
            return _refusal("A call takes one JSON object.", 400)
        return await run_in_threadpool(_answered, lambda: _json(call(self._workbench, **arguments)))

    def _download(self, request: Request) -> Response:
        def send() -> Response:
            folder = Path(tempfile.mkdtemp(prefix="alias-em-"))
            try:
                path = results.write_download(self._workbench, request.path_params["name"], folder)
            except BaseException:
                shutil.rmtree(folder)
                raise
            return FileResponse(path, filename=path.name, background=BackgroundTask(shutil.rmtree, folder))

        return _answered(send)


def _answered(work: Callable[[], Response]) -> Response:
    try:
        return work()
    except ValidationError as error:
        first = error.errors()[0]
        return _refusal(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.", 400)
    except (AliasError, OSError) as error:
        return _refusal(str(error), 409 if isinstance(error, ConflictError) else 400, getattr(error, "line", None))


def _refusal(message: str, status: int, line: int | None = None) -> Response:
    return _json({"error": message, "line": line}, status)


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")
