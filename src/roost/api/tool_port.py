"""Serves the MCP tools to agents on a loopback port, since a sandbox can keep an agent from using a unix socket."""

import asyncio
import contextlib
import importlib
import logging
import random
import socket
from collections.abc import AsyncIterator
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from roost.api.listener import Listener
from roost.errors import RoostError
from roost.operations.context import Runtime, identify_session

log = logging.getLogger(__name__)
# These are below the ports that the kernel gives to outgoing connections, so ours is still free after a restart.
PORTS = range(20_000, 32_000)
BIND_ATTEMPTS = 20


@contextlib.asynccontextmanager
async def serving(runtime: Runtime) -> AsyncIterator[None]:
    """Serve the tools for the duration of the block. If no port can be opened, agents are launched without them."""
    listener = Listener(_ToolApp(runtime), ws="none")
    if listening := _bind(Path(runtime.services.home.tools_port)):
        runtime.services.tools_url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        await listener.open(listening)
    try:
        yield
    finally:
        await listener.close()


def restore_file(runtime: Runtime) -> None:
    """Write the port's file again if it was deleted, so that the next daemon uses the port that running agents call."""
    file, url = Path(runtime.services.home.tools_port), runtime.services.tools_url
    if url and not file.exists():
        file.write_text(str(urlsplit(url).port))


def _bind(file: Path) -> socket.socket | None:
    """Listen on the port in the file, which running agents were given, or else on a random one."""
    kept = []
    with contextlib.suppress(OSError, ValueError):
        kept = [port] if (port := int(file.read_text())) in PORTS else []
    for port in [*kept, *random.sample(PORTS, BIND_ATTEMPTS)]:
        try:
            listening = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            if port in kept:
                log.warning("running agents have lost roost's tools until they are resumed: %s", error)
            continue
        if port not in kept:  # skip a needless write, which on a full disk would empty the file
            with contextlib.suppress(OSError):
                file.write_text(str(port))
        return listening
    log.warning("no loopback port can be opened, so agents get no MCP tools")
    return None


def load_tools() -> ModuleType:
    """Import the tools. The SDK defines hundreds of models and uses a few, so building each lazily saves 6 MiB."""
    BaseModel.model_config["defer_build"] = True
    try:
        return importlib.import_module("roost.api.tools")
    finally:
        del BaseModel.model_config["defer_build"]


class _ToolApp:
    """Admits only calls with a launch token. It imports the MCP SDK on the first call, since that takes a second."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._app: asyncio.Future[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            identify_session(self._runtime, Headers(scope=scope).get("authorization"))
        except RoostError as error:
            return await JSONResponse(error.as_json(), 403)(scope, receive, send)  # a 401 would start an OAuth flow
        if scope["method"] != "POST":  # with no stream to lose, an agent never notices a restart
            return await Response(status_code=405, headers={"allow": "POST"})(scope, receive, send)
        if self._app is None:
            self._app = asyncio.get_running_loop().create_future()
            self._runtime.services.spawn(self._serve(self._app))
        return await (await asyncio.shield(self._app))(scope, receive, send)

    async def _serve(self, ready: asyncio.Future[ASGIApp]) -> None:
        try:
            server = (await asyncio.to_thread(load_tools)).server(self._runtime, self._runtime.plugins)
            app = server.streamable_http_app(stateless_http=True)  # streams replies, so long waits do not time out
            async with server.session_manager.run():
                ready.set_result(app)
                await asyncio.Event().wait()  # until it is cancelled, which is after the port has closed
        except Exception as error:
            is_a_bug = not isinstance(error, ImportError | OSError)  # the package can be removed under a running daemon
            log.warning("the MCP tools cannot be served: %s", error, exc_info=is_a_bug)
            if not ready.done():
                ready.set_result(PlainTextResponse(f"roost's tools cannot be loaded: {error}", 503))
            self._app = None  # the next call tries again
