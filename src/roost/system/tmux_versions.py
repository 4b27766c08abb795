"""Finds a tmux program that can talk to the running server.

A server outlives an upgrade of tmux. A client of another version may then fail to attach (tmux/tmux#4711), or fail at
everything. So a copy of the program is kept from when the server starts, which the upgrade does not replace.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping

from roost import files
from roost.home import Home
from roost.system import commands

TIMEOUT = 5.0
# A client prints one of these when the server does not understand it.
VERSION_MISMATCH_ERRORS = ("server exited unexpectedly", "protocol version mismatch")


def copy_path(home: Home) -> str:
    return os.path.join(home.path, "libexec", "tmux")


def keep_copy(program: str, home: Home) -> None:
    """Copy the tmux program into roost's home. Call this only when no server is running.

    A failure is ignored, since the copy is not needed until tmux is upgraded.
    """
    copy = copy_path(home)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(copy), mode=0o700, exist_ok=True)
        with files.replacing(copy, mode=files.PRIVATE_PROGRAM) as draft:
            shutil.copyfile(shutil.which(program) or program, draft)


async def first_matching_server(programs: Iterable[str], socket: str, env: Mapping[str, str]) -> str | None:
    for program in dict.fromkeys(programs):
        query = [program, "-S", socket, "display", "-p", "tmux #{version}"]
        if (server := await commands.run(query, timeout=TIMEOUT, env=env)).ok:
            client = await commands.run([program, "-V"], timeout=TIMEOUT, env=env)
            if client.output == server.output:
                return program
    return None
