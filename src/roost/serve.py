"""The daemon's process. Its starter reads standard output: an error as JSON, or nothing once it is ready."""

import asyncio
import contextlib
import fcntl
import gc
import json
import logging
import os
import resource
import socket
import sys
import time
from types import FrameType
from typing import Any, cast

import uvicorn

from roost.api import app, tool_port
from roost.daemon import launching, upkeep
from roost.daemon.runtime import Runtime
from roost.errors import RoostError
from roost.home import Home
from roost.settings import SettingsFile
from roost.slack.switch import SlackSwitch
from roost.store import damage, database
from roost.system import shim
from roost.system.logs import Log
from roost.web import routes
from roost.web.switch import WebSwitch

log = logging.getLogger("roost")
# The daemon before this one has closed its socket, and may still be finishing.
LOCK_PATIENCE = 10.0
OPEN_FILES = 10_240
REPLIES_SENT_WITHIN = 0.05
# A file event passes through three threads. While the loop is busy each waits this long, which is 5 ms by default.
THREADS_SWITCH_AFTER = 0.0005


def _websocket_protocol(**options: Any) -> asyncio.Protocol:
    """Loaded on first use, which is when another machine's board opens a terminal here."""
    from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

    return WebSocketsSansIOProtocol(**options)


class Server(uvicorn.Server):
    """uvicorn without its tick, which alone costs a quarter of a percent of a core."""

    def __init__(self, runtime: Runtime, board: WebSwitch, slack: SlackSwitch) -> None:
        api = app.create(runtime, board, slack)
        api.add_api_websocket_route(routes.router.prefix + routes.TERMINAL, routes.use_terminal)
        ws = cast(type[asyncio.Protocol], _websocket_protocol)
        super().__init__(uvicorn.Config(api, ws=ws, lifespan="off", log_config=None, access_log=False))
        self._runtime, self._loop = runtime, asyncio.get_running_loop()

    async def main_loop(self) -> None:
        _report(None)
        await self._runtime.stopping.wait()
        if not self._runtime.found_corruption:
            os.unlink(self._runtime.services.home.api_socket)  # which tells clients that this was no crash
        await asyncio.sleep(REPLIES_SENT_WITHIN)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._loop.call_soon_threadsafe(self._runtime.stopping.set)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Waits can last for hours, so they are cut off and not waited for."""
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.close()
        logging.getLogger("uvicorn.error").disabled = True
        for task in list(self.server_state.tasks):
            task.cancel()
        await asyncio.gather(*self.server_state.tasks, return_exceptions=True)


async def serve(home: Home, log_file: Log) -> None:
    settings = SettingsFile(home.config)
    settings.valid()
    checks_later = damage.can_be_checked_later(home.database)
    if problem := damage.find(home.database, len(database.migrations()), thoroughly=not checks_later):
        log.error("the database is corrupt (%s), and is now %s", problem, damage.set_aside(home.database, time.time()))
    damage.acquit(home.database)
    with contextlib.closing(database.connect(home.database, database.migrations())) as connection:
        shim.install(home)
        runtime = Runtime(home, settings, connection)
        try:
            await runtime.start()
            runtime.services.spawn(upkeep.prune_regularly(runtime.services, log_file.expire))
            if checks_later:
                runtime.services.spawn(runtime.check_database())
            with contextlib.suppress(FileNotFoundError):
                os.unlink(home.api_socket)
            listener = socket.socket(socket.AF_UNIX)
            listener.bind(home.api_socket)
            log.info("serving %d sessions as process %d", len(runtime.ledger.sessions), os.getpid())
            async with (
                tool_port.serving(runtime),
                SlackSwitch(runtime, connection) as slack,
                WebSwitch(runtime, slack) as board,
            ):
                await Server(runtime, board, slack).serve([listener])
        finally:
            await runtime.close()


def main() -> None:
    home = Home(os.environ)
    if os.fork():  # so that whoever started it has no child to reap
        os._exit(0)
    os.chdir("/")
    for name in os.environ.keys() - launching.without_session(os.environ).keys():
        del os.environ[name]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):  # every waiter holds a connection
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES if hard < 0 else min(OPEN_FILES, hard)), hard))
    sys.setswitchinterval(THREADS_SWITCH_AFTER)
    gc.freeze()  # what was imported stays, and looking through it again would hold up the loop
    try:
        _lock(home)
        logging.basicConfig(handlers=[log_file := Log(home.log)])
        logging.raiseExceptions = False  # a line that does not fit on the disk is not worth a traceback
        log.setLevel(logging.INFO)
        asyncio.run(serve(home, log_file))
    except RoostError as error:
        _report(error)
    except Exception as error:
        log.exception("the daemon failed")
        _report(RoostError("daemon_failed", f"the daemon failed: {error}", f"{home.log} has the details."))


def _lock(home: Home) -> None:
    """The lock is held until the process ends, however it ends."""
    lock, give_up_at = (os.open(home.daemon_lock, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + LOCK_PATIENCE)
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with contextlib.suppress(OSError):  # the database has a clearer word on a full disk
                os.pwrite(lock, f"{os.getpid():<20}".encode(), 0)
            return
        except BlockingIOError:
            if time.monotonic() > give_up_at:
                holder = os.pread(lock, 20, 0).decode().strip()
                message = f"a daemon (process {holder}) holds {home.path} and does not answer"
                raise RoostError("daemon_failed", message, "End that process; agents are not affected.") from None
            time.sleep(0.02)


def _report(error: RoostError | None) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(error.as_json()).encode() if error else b"")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    main()
