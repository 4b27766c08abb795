"""The environment of the person's login shell, for launches that come from no shell."""

import json
import os
import pwd
import shlex
import sys
import tempfile
from pathlib import Path

from roost.errors import RoostError
from roost.system import commands

# A profile that loads several version managers takes a few seconds.
TIMEOUT = 15.0
# What a terminal would be given before its shell starts. The rest of the daemon's is an accident of who started it.
_SEEDS = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_SEED_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME")
_SAVE = "import json, os, sys; open(sys.argv[1], 'w').write(json.dumps(dict(os.environ)))"
# Into a file, since what a profile starts in the background would hold a pipe open.
_UNPIPED = ("/bin/sh", "-c", 'exec "$@" >/dev/null 2>"$0"')


async def environment() -> dict[str, str]:
    """Interactive at first, since many set PATH in .bashrc. Then not, since some start tmux there."""
    shell = os.environ.get("SHELL") or _shell_of_account()
    seed = {name: value for name, value in os.environ.items() if name in _SEEDS or name.startswith(_SEED_PREFIXES)}
    with tempfile.TemporaryDirectory() as private:
        saved, errors = Path(private, "environment"), Path(private, "errors")
        script = shlex.join([sys.executable, "-I", "-S", "-c", _SAVE, str(saved)])
        for flags in (["-l", "-i"], ["-l"]):
            argv = [*_UNPIPED, str(errors), shell, *flags, "-c", script]
            result = await commands.run(argv, timeout=TIMEOUT, env=seed | {"SHELL": shell, "TERM": "dumb"})
            if result.ok and saved.exists():
                return dict(json.loads(saved.read_text()))
        said = errors.read_text(errors="replace").strip().rpartition("\n")[2] if result.status is not None else ""
    cause = said or result.problem or "it ended without running a command"
    hint = f"Check that `{shell} -l -c env` works, or use `roost new` in a terminal."
    raise RoostError("login_failed", f"cannot get the environment of your login shell: {cause}", hint)


def _shell_of_account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    except KeyError:
        return "/bin/sh"
