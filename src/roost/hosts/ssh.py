"""One SSH connection, which starts the host's daemon and forwards a local socket to its API.

Nothing is forwarded the other way, whatever ssh_config says, so the host gets no access to this machine.
"""

import asyncio
import contextlib
import glob
import json
import os
import secrets
import shlex
import shutil
import signal
from collections.abc import Mapping, Sequence
from typing import Self

from roost.core.hosts import Host, upgrade_advice
from roost.core.signals import Json
from roost.core.text import one_line
from roost.errors import RoostError
from roost.system import sockets
from roost.version import VERSION

# Logging in, a slow profile, and a daemon that re-adopts its sessions.
CONNECT_TIMEOUT = 40.0
_SSH_FAILED, _NOT_FOUND = 255, 127
# ssh takes the first value of an option and the last of a flag, so the person's own go between these.
_FORCED_OPTIONS = ("-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oControlPersist=no")
_FINAL_OPTIONS = ("-a", "-x", "-k", "-oConnectTimeout=10", "-oServerAliveInterval=5", "-oServerAliveCountMax=3")
# A login shell can lose the PATH that plain ssh commands have, since Debian's /etc/profile resets it. pipx installs
# where a shell that is not interactive seldom looks. `cat` ends the connection when this daemon dies.
_START = 'env PATH="$PATH:$ROOST_SSH_PATH:$HOME/.local/bin" roost daemon start --json && exec cat'
_IN_LOGIN_SHELL = ("sh", "-c", 'exec env ROOST_SSH_PATH="$PATH" "${SHELL:-/bin/sh}" -lc "$0"', _START)


def unreachable(host: Host, cause: str) -> RoostError:
    hint = f"`{shlex.join(['ssh', *host.options, host.destination])}` must log in without asking anything."
    return RoostError("host_unreachable", f"cannot reach {host.name}: {cause}", hint)


def incompatible(host: Host, version: str | None, cause: str) -> RoostError:
    message = f"the roost on {host.name} does not fit this one: {cause}"
    return RoostError("host_incompatible", message, upgrade_advice(host.name, version, VERSION))


def interactive_command(host: Host, command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """What runs a command there, on this terminal."""
    return _command(host, env, ("-t", "-oLogLevel=error", "-oControlPath=none"), command)


def remove_sockets(home: str) -> None:
    for path in glob.glob(os.path.join(glob.escape(home), "@??????.[cs]")):
        sockets.remove(path)


class Tunnel:
    def __init__(self, host: Host, home: str, env: Mapping[str, str]) -> None:
        self._host, self._home, self._env = host, home, env
        # As short as tmux.sock, for which roost's home leaves room. ssh is given relative paths for the same reason.
        self._stem = f"@{secrets.token_hex(3)}"
        self.socket = os.path.join(home, f"{self._stem}.s")
        self.daemon: Json = {}
        self.last_error = ""  # of ssh, or of the host's shell

    async def __aenter__(self) -> Self:
        flags = ("-T", "-oBatchMode=yes", "-oControlMaster=yes", f"-oControlPath=./{self._stem}.c")
        self._ssh = await self._spawn(_command(self._host, self._env, flags, _IN_LOGIN_SHELL))
        self._stderr_task = asyncio.create_task(self._collect_stderr())
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                self.daemon = await self._read_daemon_info()
                await self._forward(f"{self.daemon['home']}/api.sock")
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, TimeoutError):
                raise unreachable(self._host, f"it did not answer within {CONNECT_TIMEOUT:g} seconds") from None
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        self.drop(self.last_error)
        self._stderr_task.cancel()
        for suffix in "cs":
            sockets.remove(os.path.join(self._home, f"{self._stem}.{suffix}"))

    def drop(self, cause: str) -> None:
        self.last_error = cause
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._ssh.pid, signal.SIGKILL)  # with its ProxyCommand

    async def _read_daemon_info(self) -> Json:
        """What `roost daemon start` says there, among whatever a profile prints."""
        assert self._ssh.stdout
        while line := await _read_line(self._ssh.stdout):
            with contextlib.suppress(ValueError):
                said = json.loads(line[line.index(b"{") :])
                if isinstance(said.get("home"), str) and "version" in said:
                    return dict(said)
                if isinstance(error := said.get("error"), dict):
                    message = f"the roost on {self._host.name} does not start: {error.get('message')}"
                    raise RoostError("host_failed", message, str(error.get("hint", "")))
        status = await self._ssh.wait()
        await self._stderr_task
        if status == _NOT_FOUND:
            hint = "Install it there, on the PATH of your login shell or of ssh commands, or in ~/.local/bin."
            raise RoostError("host_lacks_roost", f"roost is not installed on {self._host.name}", hint)
        if status == _SSH_FAILED or status < 0:
            raise unreachable(self._host, self.last_error or "ssh ended")
        raise incompatible(self._host, None, self.last_error or "it did not say where its daemon is")

    async def _forward(self, remote: str) -> None:
        """Asked of the open connection, since ClearAllForwardings would clear this one too."""
        request = ["-F", os.devnull, "-S", f"./{self._stem}.c", "-O", "forward", "-L", f"./{self._stem}.s:{remote}"]
        process = await self._spawn([_program(self._env), *request, self._host.name])
        _, said = await process.communicate()
        if process.returncode:
            raise unreachable(self._host, one_line(said.decode(errors="replace"), 300))

    async def _spawn(self, argv: list[str]) -> asyncio.subprocess.Process:
        pipe = asyncio.subprocess.PIPE
        try:
            return await asyncio.create_subprocess_exec(
                *argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self._home, env=self._env, start_new_session=True
            )
        except OSError as error:
            raise RoostError("ssh_missing", f"cannot run ssh: {error.strerror}", "Install OpenSSH's client.") from None

    async def _collect_stderr(self) -> None:
        assert self._ssh.stderr
        while line := await _read_line(self._ssh.stderr):
            self.last_error = one_line(line.decode(errors="replace"), 300) or self.last_error


def _program(env: Mapping[str, str]) -> str:
    return shutil.which("ssh", path=env.get("PATH")) or "ssh"


def _command(host: Host, env: Mapping[str, str], flags: Sequence[str], remote: Sequence[str]) -> list[str]:
    return [
        _program(env),
        *_FORCED_OPTIONS,
        *flags,
        *host.options,
        *_FINAL_OPTIONS,
        "--",
        host.destination,
        shlex.join(remote),
    ]


async def _read_line(stream: asyncio.StreamReader) -> bytes:
    try:
        return await stream.readline()
    except ValueError:  # too long to be anything of ours
        return b"\n"
