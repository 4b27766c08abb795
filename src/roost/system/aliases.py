"""Runs an agent's command that is an alias or a function in the user's shell.

The shell is asked for its definitions, and a script made of those runs the command. So the agent's pane reads no
start-up file, which could ask a question, start tmux or change the environment that the agent was to have.
"""

import asyncio
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from roost.errors import RoostError
from roost.system import shells

SCRIPT = "alias"
_COMMAND_NAME = re.compile(r"\w[\w.+-]*")


@dataclass(frozen=True)
class _Dialect:
    files: Sequence[str]  # its start-up files, relative to the home folder
    flags: Sequence[str]  # the flags that make it skip those files
    script: str  # runs the command; it deletes itself first, since a definition can contain an API key


_POSIX = """\
command rm -f -- "$0"; unalias -a
{{ eval {definitions}; }} >/dev/null 2>&1
PATH=$PATH{more_path}
{name} "$@"
"""
_FISH = """\
command rm -f -- (status filename)
echo {definitions} | source >/dev/null 2>&1
set PATH (string join : $PATH){more_path}
{name} $argv
"""
_DIALECTS = {
    "bash": _Dialect((".bashrc", ".bash_profile", ".bash_login", ".profile"), ("--noprofile", "--norc"), _POSIX),
    "zsh": _Dialect((".zshenv", ".zprofile", ".zshrc", ".zlogin"), ("-f",), _POSIX),
    "fish": _Dialect((".config/fish",), ("--no-config",), _FISH),
}


@dataclass(frozen=True)
class Alias:
    shell: str
    script: bytes = field(repr=False)

    def command(self, folder: Path) -> tuple[str, ...]:
        """Write the script into a private folder, and return the command that runs it. It can be run only once."""
        (file := folder / SCRIPT).touch(mode=0o600)
        file.write_bytes(self.script)
        return (self.shell, *_DIALECTS[shells.kind(self.shell)].flags, str(file))


async def find(names: Sequence[str], env: Mapping[str, str]) -> dict[str, Alias]:
    """Return those of the command names that are not programs on PATH, but aliases or functions.

    A program wins, as it does in any script, because an alias may add a flag that turns off permission prompts. Many
    people work in another shell than `$SHELL`, so the others that they have set up are asked too.
    """
    names = [name for name in names if _COMMAND_NAME.fullmatch(name) and not shells.find(name, env)]
    found = await _defined_in(own := shells.users_shell(env), names, env)
    unknown = [name for name in names if name not in found]
    others = filter(None, (shells.find(kind, env) for kind in _DIALECTS if kind != shells.kind(own)))
    for more in await asyncio.gather(*(_defined_in(shell, unknown, env) for shell in others)):
        found = more | found
    return found


async def _defined_in(shell: str, names: Sequence[str], env: Mapping[str, str]) -> dict[str, Alias]:
    if not names or not _is_set_up(shells.kind(shell), env):
        return {}
    try:
        reports = await shells.start(shell, env, names)
    except RoostError:
        return {}
    return {name: _alias(name, report, env) for report in reports for name in report.defined}


def _is_set_up(kind: str, env: Mapping[str, str]) -> bool:
    """Whether the user has a start-up file for this kind of shell."""
    if kind not in _DIALECTS:
        return False
    home = env.get("HOME") or os.path.expanduser("~")
    elsewhere = {"zsh": env.get("ZDOTDIR"), "fish": env.get("XDG_CONFIG_HOME") and f"{env['XDG_CONFIG_HOME']}/fish"}
    places = [elsewhere.get(kind) or "", *(os.path.join(home, name) for name in _DIALECTS[kind].files)]
    return any(map(os.path.exists, places))


def _alias(name: str, report: shells.ShellReport, env: Mapping[str, str]) -> Alias:
    kind, known = shells.kind(report.shell), env.get("PATH", "").split(os.pathsep)
    quoted = _quoted_for_fish if kind == "fish" else shlex.quote
    # The program that the definition runs may be only on the PATH of an interactive shell.
    more = "".join(os.pathsep + each for each in report.env.get("PATH", "").split(os.pathsep) if each not in known)
    parts = {"definitions": quoted(os.fsdecode(report.definitions)), "more_path": quoted(more)}
    return Alias(report.shell, os.fsencode(_DIALECTS[kind].script.format(name=name, **parts)))


def _quoted_for_fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
