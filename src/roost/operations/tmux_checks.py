"""`doctor`'s word on tmux, and on the server that is running."""

import contextlib
import shutil
from collections.abc import Mapping

from roost import views
from roost.operations.findings import failed, off, passed
from roost.system import desktop_session, sockets, tmux
from roost.system.tmux import Tmux, TmuxError

_NEW_SERVER = "`roost stop` every session, then `roost resume` them"


async def checks(own: Tmux, env: Mapping[str, str]) -> list[views.Check]:
    program = shutil.which("tmux", path=env.get("PATH"))
    printed, is_recent = await tmux.version(program) if program else ("", False)
    if not is_recent:
        return [failed("tmux", printed or "not on PATH", tmux.INSTALL)]
    if not sockets.is_listening(own.home.tmux_socket):
        return [passed("tmux", printed)]
    return [await _server_version(own, printed), *await _keychain(own)]


async def _server_version(own: Tmux, installed: str) -> views.Check:
    if (client := await own.match_server()) is None:
        detail = f"the running server is not {installed}, and no program of its version is left, so attaching may fail"
        return failed("tmux", detail, f"To start a new server, {_NEW_SERVER}.")
    running, _ = await tmux.version(client)
    other = f"; the running server is {running}, so roost uses {client} until its last session has gone"
    return passed("tmux", installed + (other if running != installed else ""))


async def _keychain(own: Tmux) -> list[views.Check]:
    """It is no failure, since agents that log in by a variable have no use for the Keychain."""
    with contextlib.suppress(TmuxError):
        if launchctl := desktop_session.launchctl(own.env):
            if await own.succeeds_in_server(desktop_session.probe(launchctl)):
                return [passed("keychain", "agents run in the desktop session")]
            detail = "agents run outside the desktop session and cannot use the Keychain, so they may seem logged out"
            return [off("keychain", detail, f"Log in at the Mac. Then {_NEW_SERVER}.")]
    return []
