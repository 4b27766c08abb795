"""Starts the user's shell as a terminal would, to learn what its start-up files export and define.

Start-up files often end by becoming another program, as with `exec fish` or `exec tmux`. So bash and zsh are made to
report just before any `exec` and when they exit, and a shell that takes over is then started and asked in the same way.
A shell reports by writing these files into a private folder:

    environment    JSON, written by `report.py`
    defined        which of the command names that roost asked about are aliases or functions, except those
                   that run roost, since launching one would start sessions without end
    definitions    a script that restores the shell's functions, aliases, variables and options
"""

import contextlib
import json
import os
import pwd
import shlex
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from roost.errors import RoostError
from roost.system import commands
from roost.system.shells.terminal import Successor, unattended

# A profile that loads several version managers takes a few seconds.
TIMEOUT = 15.0
_HERE = Path(__file__).parent
_REPORT = (sys.executable, "-I", "-S", str(_HERE / "report.py"))
# A session leader that opens a terminal makes it its controlling terminal, without which fish does not start.
_IN_TERMINAL = ("/bin/sh", "-c", 'exec "$@" <>"$0" >&0 2>&0')
# Output does not go to a pipe, since a job that a profile starts in the background would hold the pipe open.
_WITHOUT_TERMINAL = ("/bin/sh", "-c", 'exec "$@" >/dev/null 2>"$0"')
# These keep start-up files from starting tmux, screen or Zellij. The socket in TMUX can never exist.
_IN_A_MULTIPLEXER = {"TERM": "screen-256color", "TMUX": f"{os.devnull}/tmux,0,0", "STY": "0.roost", "ZELLIJ": "0"}
_OWN_PREFIX = "_ROOST_"
# A terminal has these variables before its shell starts. The daemon's others depend on who happened to start it.
_KEPT = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_KEPT_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME", "ZDOTDIR")


@dataclass(frozen=True)
class ShellReport:
    shell: str
    env: Mapping[str, str] = field(repr=False)
    defined: Sequence[str]
    definitions: bytes = field(repr=False)


@dataclass(frozen=True)
class _Attempt:
    report: ShellReport | None
    has_ended: bool  # False if the shell had to be killed
    problem: str = ""
    successor: Successor | None = None


def users_shell(env: Mapping[str, str]) -> str:
    try:
        return env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"


def kind(shell: str) -> str:
    """The kind of a shell: `bash` for `/opt/homebrew/bin/bash` and for `bash-5.2`."""
    return os.path.basename(shell).partition("-")[0]


def find(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH", os.defpath))


async def start(shell: str, env: Mapping[str, str], names: Sequence[str] = ()) -> list[ShellReport]:
    """Start a login shell. Return its report, followed by that of the shell that takes over from it, if one does."""
    attempt = await _in_terminal(shell, ["-l", "-i"], env, names)
    successor = attempt.successor
    # Only bash and zsh report before an `exec`. Without a terminal, the shell that takes over can be told to report.
    if not attempt.report and attempt.has_ended:
        attempt = await _without_terminal(shell, ["-l", "-i"], env, names)
    if not attempt.report:
        attempt = await _without_terminal(shell, ["-l"], env, names)
    if not (report := attempt.report):
        hint = f"Check that `{shell} -l -c env` works, or use `roost new` in a terminal."
        raise RoostError("login_failed", f"cannot get the environment of your login shell: {attempt.problem}", hint)
    if successor and (program := find(successor.program, report.env)):
        attempt = await _in_terminal(program, ["-l", "-i"] if successor.is_login else ["-i"], report.env, names)
        return [report, attempt.report] if attempt.report else [report]
    return [report]


async def _in_terminal(shell: str, flags: Sequence[str], env: Mapping[str, str], names: Sequence[str]) -> _Attempt:
    with _Probe(shell, env, names) as probe:
        async with unattended() as terminal:
            argv = [*_IN_TERMINAL, terminal.path, *probe.argv(flags)]
            result = await commands.run(argv, timeout=TIMEOUT, env=probe.env)
        return _Attempt(probe.report(terminal.path), result.status is not None, successor=terminal.successor)


async def _without_terminal(shell: str, flags: Sequence[str], env: Mapping[str, str], names: Sequence[str]) -> _Attempt:
    with _Probe(shell, env, names) as probe:
        argv = [*_WITHOUT_TERMINAL, str(probe.folder / "errors"), *probe.argv(flags)]
        # A shell that takes over runs the second line. The first is for a start-up file that asks a question.
        stdin = os.fsencode(f"# no\n{probe.report_command}\n")
        result = await commands.run(argv, timeout=TIMEOUT, env=probe.env, stdin=stdin)
        has_ended = result.status is not None
        last_error = probe.read("errors").decode(errors="replace").strip().rpartition("\n")[2] if has_ended else ""
        return _Attempt(probe.report(), has_ended, last_error or result.problem or "it ended without running a command")


class _Probe(contextlib.AbstractContextManager["_Probe"]):
    """One run of a shell: its command line, its environment, and the private folder that it reports into."""

    def __init__(self, shell: str, env: Mapping[str, str], names: Sequence[str]) -> None:
        self._shell, self.folder = shell, Path(tempfile.mkdtemp(prefix="roost-"))
        own = {"FOLDER": str(self.folder), "WORDS": " ".join(names), "PYTHON": sys.executable, "REPORT": _REPORT[-1]}
        added = _IN_A_MULTIPLEXER | {_OWN_PREFIX + name: value for name, value in own.items()}
        if kind(shell) == "zsh":
            added |= {"ZDOTDIR": str(self.folder), f"{_OWN_PREFIX}ZDOTDIR": env.get("ZDOTDIR", "")}
        self._added = {name: value for name, value in added.items() if env.get(name) != value}
        self.env = {**env, **added}
        self.report_command = shlex.join([*_REPORT, str(self.folder / "environment")])

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def argv(self, flags: Sequence[str]) -> list[str]:
        match kind(self._shell):
            case "bash":
                script = shlex.quote(str(_HERE / "start.bash"))
                return [self._shell, "--noprofile", "--norc", *flags, "-c", f". {script}"]
            case "zsh":
                shutil.copyfile(_HERE / "start.zsh", self.folder / ".zshenv")
                return [self._shell, *flags, "-c", "_roost_finish"]
            case "fish":
                return [self._shell, *flags, "-c", f"source {shlex.quote(str(_HERE / 'report.fish'))}"]
            case "csh" | "tcsh":  # these accept -l only as their sole argument
                return [self._shell, "-c", self.report_command]
        return [self._shell, *flags, "-c", self.report_command]

    def report(self, terminal: str | None = None) -> ShellReport | None:
        """Return the shell's report, less the variables that roost added or that name the terminal, like GPG_TTY."""
        if not (written := self.read("environment")):
            return None
        env = {
            name: value for name, value in json.loads(written).items() if value not in (self._added.get(name), terminal)
        }
        return ShellReport(self._shell, env, os.fsdecode(self.read("defined")).split(), self.read("definitions"))

    def read(self, name: str) -> bytes:
        return file.read_bytes() if (file := self.folder / name).exists() else b""


async def login_environment() -> dict[str, str]:
    """Return what the login shell exports, and what any shell that it goes on to, as with `exec fish`, exports.

    This is the environment for launches that do not come from a shell.
    """
    shell = users_shell(os.environ)
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    reports = await start(shell, kept | {"SHELL": shell})
    return dict(reports[-1].env)
