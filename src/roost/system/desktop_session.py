"""Starts a program in the user's desktop session on macOS.

Only processes of that session can use the login Keychain, where agents keep their logins. Each process belongs to the
session of its parent. So a tmux server that a daemon started from an SSH login would keep every later agent logged out,
also one that is launched at the Mac itself. launchd can start the server in the right session instead.
"""

import contextlib
import os
import plistlib
import secrets
import shlex
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from roost.system import commands

TIMEOUT = 5.0
DESKTOP = "Aqua"


def launchctl(env: Mapping[str, str]) -> str | None:
    """Return the path of `launchctl`, or None on any system but macOS."""
    return shutil.which("launchctl", path=env.get("PATH"))


def probe(launchctl: str) -> str:
    """Return a shell command that succeeds only in the desktop session."""
    return f"{shlex.quote(launchctl)} managername | /usr/bin/grep -qx {DESKTOP}"


@contextlib.asynccontextmanager
async def starting_in_desktop_session(argv: Sequence[str], env: Mapping[str, str], folder: str) -> AsyncIterator[bool]:
    """Ask launchd to start a program in the desktop session, and yield whether it accepted.

    It is not asked if this process is already in that session, and it refuses if nobody is logged in at the Mac. The
    program must put itself in the background before the block ends, when the launchd job is removed.
    """
    program = launchctl(env)
    session = await commands.run([program, "managername"], timeout=TIMEOUT, env=env) if program else None
    if not program or not session or not session.ok or session.output.strip() == DESKTOP:
        yield False
        return
    label, domain = f"local.roost-tmux-{secrets.token_hex(4)}", f"gui/{os.getuid()}"
    job = {
        "Label": label,
        "ProgramArguments": list(argv),
        "EnvironmentVariables": dict(env),
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",  # or else the agents would be throttled
    }
    file = Path(folder, "tmux.plist")
    file.touch(mode=0o600)  # launchd refuses a file that others can write
    file.write_bytes(plistlib.dumps(job))
    try:
        yield (await commands.run([program, "bootstrap", domain, str(file)], timeout=TIMEOUT, env=env)).ok
    finally:
        file.unlink(missing_ok=True)
        await commands.run([program, "bootout", f"{domain}/{label}"], timeout=TIMEOUT, env=env)
