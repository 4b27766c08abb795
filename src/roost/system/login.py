"""The environment of the person's login shell, for launches that come from no shell."""

import os

from roost.system import shells

# What a terminal would be given before its shell starts. The rest of the daemon's is an accident of who started it.
_SEEDS = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_SEED_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME", "ZDOTDIR")


async def environment() -> dict[str, str]:
    """If its start-up files go on to another shell, as with `exec fish`, what that one's files export is added."""
    shell = shells.users_shell(os.environ)
    seed = {name: value for name, value in os.environ.items() if name in _SEEDS or name.startswith(_SEED_PREFIXES)}
    reports = await shells.start(shell, seed | {"SHELL": shell})
    return dict(reports[-1].env)
