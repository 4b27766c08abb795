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
from collections.abc import Mapping, Sequence
from typing import Self

from roost import files
from roost.core.hosts import Host, upgrade_advice
from roost.core.signals import Json
from roost.core.text import one_line
from roost.errors import BadGateway, RoostError
from roost.system import commands
from roost.version import VERSION

# This allows for logging in, a slow shell profile, and the start of a daemon with many sessions.
CONNECT_TIMEOUT = 40.0
_SSH_FAILED, _NOT_FOUND = 255, 127
# ssh uses the first value of an -o option and the last of conflicting flags, so the user's options go between these.
_FORCED_OPTIONS = ("-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oControlPersist=no")
_FINAL_OPTIONS = ("-a", "-x", "-k", "-oConnectTimeout=10", "-oServerAliveInterval=5", "-oServerAliveCountMax=3")
# PATH is extended because Debian's /etc/profile resets the one that ssh commands get, and because pipx installs in
# ~/.local/bin, which non-interactive shells seldom search. `cat` keeps the connection open until this daemon exits.
_START = 'env PATH="$PATH:$ROOST_SSH_PATH:$HOME/.local/bin" roost daemon start --json && exec cat'
_IN_LOGIN_SHELL = ("sh", "-c", 'exec env ROOST_SSH_PATH="$PATH" "${SHELL:-/bin/sh}" -lc "$0"', _START)


def unreachable(host: Host, cause: str) -> RoostError:
    hint = f"`{shlex.join(['ssh', *host.options, host.destination])}` must log in without asking anything."
    return BadGateway("host_unreachable", f"cannot reach {host.name}: {cause}", hint)


def incompatible(host: Host, version: str | None, cause: str) -> RoostError:
    message = f"the roost on {host.name} is not compatible with this one: {cause}"
    return BadGateway("host_incompatible", message, upgrade_advice(host.name, version, VERSION))


def interactive_command(host: Host, command: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """Returns the ssh command line that runs `command` on the host, attached to the caller's terminal."""
    return _command(host, env, ("-t", "-oLogLevel=error", "-oControlPath=none"), command)


def remove_sockets(home: str) -> None:
    """Delete the tunnel sockets that an earlier daemon left in roost's home."""
    for path in glob.glob(os.path.join(glob.escape(home), "@??????.[cs]")):
        files.remove(path)


class Tunnel:
    def __init__(self, host: Host, home: str, env: Mapping[str, str]) -> None:
        self._host, self._home, self._env = host, home, env
        # Socket paths have a length limit. These names are no longer than tmux.sock, which is known to fit, and ssh is
        # given them as relative paths.
        self._stem = f"@{secrets.token_hex(3)}"
        self.socket = os.path.join(home, f"{self._stem}.s")
        self.daemon: Json = {}
        self.last_error = ""  # the latest line on standard error, from ssh or the host's shell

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
            files.remove(os.path.join(self._home, f"{self._stem}.{suffix}"))

    def drop(self, cause: str) -> None:
        """Kill ssh, and keep `cause` as the reason to report."""
        self.last_error = cause
        commands.kill_group(self._ssh.pid)  # the whole group, to end any ProxyCommand too

    async def _read_daemon_info(self) -> Json:
        """Returns the JSON that `roost daemon start` prints on the host, skipping any output of the shell's profile."""
        assert self._ssh.stdout
        while line := await _read_line(self._ssh.stdout):
            with contextlib.suppress(ValueError):
                said = json.loads(line[line.index(b"{") :])
                if isinstance(said.get("home"), str) and "version" in said:
                    return dict(said)
                if isinstance(error := said.get("error"), dict):
                    message = f"the roost on {self._host.name} does not start: {error.get('message')}"
                    raise BadGateway("host_failed", message, str(error.get("hint", "")))
        status = await self._ssh.wait()
        await self._stderr_task
        if status == _NOT_FOUND:
            hint = "Install it there, on the PATH of your login shell or of ssh commands, or in ~/.local/bin."
            raise BadGateway("host_lacks_roost", f"roost is not installed on {self._host.name}", hint)
        if status == _SSH_FAILED or status < 0:
            raise unreachable(self._host, self.last_error or "ssh ended")
        raise incompatible(self._host, None, self.last_error or "it did not report its daemon's home")

    async def _forward(self, remote: str) -> None:
        """Add the forwarding to the open connection. As an option of ssh, ClearAllForwardings would remove it."""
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
    options = [*_FORCED_OPTIONS, *flags, *host.options, *_FINAL_OPTIONS]
    return [_program(env), *options, "--", host.destination, shlex.join(remote)]


async def _read_line(stream: asyncio.StreamReader) -> bytes:
    try:
        return await stream.readline()
    except ValueError:  # the line is too long to be roost's, so it is skipped
        return b"\n"
