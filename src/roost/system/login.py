"""The environment of the person's login shell, for launches that come from no shell."""

import os

from roost.system import shells

# What a terminal would be given before its shell starts. The rest of the daemon's is an accident of who started it.
_KEPT = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_KEPT_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME", "ZDOTDIR")


async def environment() -> dict[str, str]:
    """If its start-up files go on to another shell, as with `exec fish`, what that one's files export is added."""
    shell = shells.users_shell(os.environ)
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    reports = await shells.start(shell, kept | {"SHELL": shell})
    return dict(reports[-1].env)
