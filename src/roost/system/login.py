"""The environment of the person's login shell, for launches that come from no shell."""

import json
import os
import pwd
import shlex
import sys

from roost.errors import RoostError
from roost.system import commands

# A profile that loads several version managers takes a few seconds.
TIMEOUT = 15.0
# What a terminal would be given before its shell starts. The rest of the daemon's is an accident of who started it.
_SEEDS = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_SEED_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME")
_MARK = "roost-environment:"
_PRINT = f"import json, os; print(); print({_MARK!r} + json.dumps(dict(os.environ)))"


async def environment() -> dict[str, str]:
    """The shell is interactive too, since many people set PATH in .bashrc or .zshrc."""
    shell = os.environ.get("SHELL") or _shell_of_account()
    seed = {name: value for name, value in os.environ.items() if name in _SEEDS or name.startswith(_SEED_PREFIXES)}
    script = shlex.join([sys.executable, "-I", "-S", "-c", _PRINT])
    argv = [shell, "-l", "-i", "-c", script]
    result = await commands.run(argv, timeout=TIMEOUT, env=seed | {"SHELL": shell, "TERM": "dumb"})
    for line in result.output.split("\n"):
        if line.startswith(_MARK):
            return dict(json.loads(line.removeprefix(_MARK)))
    cause = result.problem.rpartition("\n")[2] or "it ended without running a command"
    hint = f"Check that `{shell} -l -i -c env` works, or use `roost new` in a terminal."
    raise RoostError("login_failed", f"cannot get the environment of your login shell: {cause}", hint)


def _shell_of_account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"
