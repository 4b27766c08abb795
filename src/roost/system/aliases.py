"""Running an agent's command that is no program, but an alias or a function in the person's shell.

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
_WORD = re.compile(r"\w[\w.+-]*")


@dataclass(frozen=True)
class _Dialect:
    files: Sequence[str]  # in the home folder; with none of them, the shell can have no definitions of the person's
    flags: Sequence[str]  # with which it reads no start-up file
    script: str  # it deletes itself first, since a definition can hold a key


_POSIX = """\
command rm -f -- "$0"; unalias -a
{{ eval {definitions}; }} >/dev/null 2>&1
PATH=$PATH{more_path}
{word} "$@"
"""
_FISH = """\
command rm -f -- (status filename)
echo {definitions} | source >/dev/null 2>&1
set PATH (string join : $PATH){more_path}
{word} $argv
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
        """Write the script into a private folder. It can be run once."""
        (file := folder / SCRIPT).touch(mode=0o600)
        file.write_bytes(self.script)
        return (self.shell, *_DIALECTS[shells.kind(self.shell)].flags, str(file))


async def find(words: Sequence[str], env: Mapping[str, str]) -> dict[str, Alias]:
    """Many people work in another shell than `$SHELL`, so each that they have set up is asked. `$SHELL` prevails."""
    words = list(filter(_WORD.fullmatch, words))
    found = await asyncio.gather(*(_defined_in(shell, words, env) for shell in _shells(env) if words))
    return {word: alias for aliases in reversed(found) for word, alias in aliases.items()}


def _shells(env: Mapping[str, str]) -> list[str]:
    own, home = shells.of_person(env), env.get("HOME") or os.path.expanduser("~")
    elsewhere = {"zsh": env.get("ZDOTDIR"), "fish": env.get("XDG_CONFIG_HOME") and f"{env['XDG_CONFIG_HOME']}/fish"}
    found = []
    for kind in sorted(_DIALECTS, key=lambda kind: kind != shells.kind(own)):
        places = [elsewhere.get(kind) or "", *(os.path.join(home, name) for name in _DIALECTS[kind].files)]
        if any(map(os.path.exists, places)) and (shell := own if kind == shells.kind(own) else shells.find(kind, env)):
            found.append(shell)
    return found


async def _defined_in(shell: str, words: Sequence[str], env: Mapping[str, str]) -> dict[str, Alias]:
    try:
        report = await shells.start(shell, env, words)
    except RoostError:
        return {}
    kind, known = shells.kind(shell), env.get("PATH", "").split(os.pathsep)
    quoted = _quoted_for_fish if kind == "fish" else shlex.quote
    # What the definition runs may be on the PATH only of an interactive shell.
    more = "".join(os.pathsep + each for each in report.env.get("PATH", "").split(os.pathsep) if each not in known)
    parts = {"definitions": quoted(os.fsdecode(report.definitions)), "more_path": quoted(more)}
    script = _DIALECTS[kind].script
    return {word: Alias(shell, os.fsencode(script.format(word=word, **parts))) for word in report.defined}


def _quoted_for_fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
