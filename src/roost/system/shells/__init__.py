"""Starting the person's shell as a terminal would, to learn what its start-up files export and define.

Start-up files often end by becoming another program: `exec fish`, or `exec tmux`. So bash and zsh are made to report
just before any `exec` and as they exit, and a shell that takes over finds a command to report on its standard input.
Each shell reports by writing files into a private folder:

    environment    JSON, from `report.py`
    defined        those of the words asked about that are aliases or functions
    definitions    a script that defines its functions, aliases and variables again
"""

import asyncio
import contextlib
import json
import os
import pwd
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from roost.errors import RoostError
from roost.system import commands

# A profile that loads several version managers takes a few seconds.
TIMEOUT = 15.0
_HERE = Path(__file__).parent
_REPORT = (sys.executable, "-I", "-S", str(_HERE / "report.py"))
# Output goes to no pipe, since what a profile starts in the background would hold that open. The inner shell is not
# its session's leader, so a terminal that it opens does not become one on which programs can ask for a passphrase.
_UNPIPED = ("/bin/sh", "-c", 'output=$1; shift; (exec "$@" >"$output" 2>"$0"); exit')
_OWN_PREFIX = "_ROOST_"


@dataclass(frozen=True)
class Report:
    env: Mapping[str, str] = field(repr=False)
    successor: str | None = None  # the kind of shell that the start-up files went on to run
    defined: Sequence[str] = ()
    definitions: bytes = field(default=b"", repr=False)


def of_person(env: Mapping[str, str]) -> str:
    try:
        return env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"


def kind(shell: str) -> str:
    """`bash` for `/opt/homebrew/bin/bash` and for `bash-5.2`."""
    return os.path.basename(shell).partition("-")[0]


def find(kind: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(kind, path=env.get("PATH", os.defpath))


async def start(shell: str, env: Mapping[str, str], words: Sequence[str] = (), *, is_login: bool = True) -> Report:
    """Interactive at first, since that is when most files are read. Then not, in case one waits for a terminal."""
    with tempfile.TemporaryDirectory(prefix="roost-", ignore_cleanup_errors=True) as private:
        folder, errors = Path(private), Path(private, "errors")
        for flags in [["-l", "-i"], ["-l"]] if is_login else [["-i"]]:
            argv, more = _invocation(shell, flags, folder, env)
            given = {**env, **_surroundings(folder, words), **more}
            with _output_for(shell) as output:
                argv = [*_UNPIPED, str(errors), output, *argv]
                result = await commands.run(argv, timeout=TIMEOUT, env=given, stdin=_for_a_successor(folder))
            if report := _read(folder):
                return replace(report, env=_without_surroundings(report.env, given, env))
        said = errors.read_text(errors="replace").strip().rpartition("\n")[2] if result.status is not None else ""
    cause = said or result.problem or "it ended without running a command"
    hint = f"Check that `{shell} -l -c env` works, or use `roost new` in a terminal."
    raise RoostError("login_failed", f"cannot get the environment of your login shell: {cause}", hint)


@contextlib.contextmanager
def _output_for(shell: str) -> Iterator[str]:
    """Many a .bashrc goes on only `if [ -t 1 ]`, so bash writes to a terminal. zsh would wait for answers from one."""
    if kind(shell) != "bash":
        yield os.devnull
        return
    loop, (master, terminal) = asyncio.get_running_loop(), os.openpty()
    os.set_blocking(master, False)
    loop.add_reader(master, _discard_from, master)
    try:
        yield os.ttyname(terminal)
    finally:
        loop.remove_reader(master)
        os.close(master)
        os.close(terminal)


def _discard_from(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        os.read(descriptor, 65536)


def _invocation(
    shell: str, flags: Sequence[str], folder: Path, env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """The command line, and the variables that it needs."""
    match kind(shell):
        case "bash":
            return [shell, "--noprofile", "--norc", *flags, "-c", f". {shlex.quote(str(_HERE / 'start.bash'))}"], {}
        case "zsh":
            shutil.copyfile(_HERE / "start.zsh", folder / ".zshenv")
            more = {"ZDOTDIR": str(folder), f"{_OWN_PREFIX}ZDOTDIR": env.get("ZDOTDIR", "")}
            return [shell, *flags, "-c", "_roost_finish"], more
        case "fish":
            return [shell, *flags, "-c", f"source {shlex.quote(str(_HERE / 'report.fish'))}"], {}
        case "csh" | "tcsh":  # these take -l only as their sole argument
            return [shell, "-c", shlex.join([*_REPORT, str(folder / "environment")])], {}
    return [shell, *flags, "-c", shlex.join([*_REPORT, str(folder / "environment")])], {}


def _surroundings(folder: Path, words: Sequence[str]) -> dict[str, str]:
    """An agent runs in tmux, and a start-up file that is told so starts no tmux. That socket can never exist."""
    own = {"FOLDER": str(folder), "WORDS": " ".join(words), "PYTHON": sys.executable, "REPORT": _REPORT[-1]}
    terminal = {"TERM": "screen-256color", "TMUX": f"{os.devnull}/tmux,0,0"}
    return terminal | {_OWN_PREFIX + name: value for name, value in own.items()}


def _without_surroundings(found: Mapping[str, str], given: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    added = {name for name, value in given.items() if env.get(name) != value}
    return {name: value for name, value in found.items() if name not in added or value != given[name]}


def _for_a_successor(folder: Path) -> bytes:
    """Every shell reads these lines alike. The comment is for a start-up file that asks a question."""
    versions = '"bash=$BASH_VERSION" "zsh=$ZSH_VERSION" "fish=$FISH_VERSION"'
    return os.fsencode(f"# no\n{shlex.join([*_REPORT, str(folder / 'successor')])} {versions}\n")


def _read(folder: Path) -> Report | None:
    own, successor = (json.loads(_contents(folder / name) or "{}") for name in ("environment", "successor"))
    if not own and not successor:
        return None
    env = own.get("env", {}) | successor.get("env", {})
    defined = os.fsdecode(_contents(folder / "defined")).split()
    return Report(env, successor.get("shell"), defined, _contents(folder / "definitions"))


def _contents(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""
