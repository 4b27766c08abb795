"""The environment of the user's login shell, for launches that do not come from a shell."""

import os

from roost.system import shells

# A terminal has these variables before its shell starts. The daemon's others depend on who happened to start it.
_KEPT = ("HOME", "USER", "LOGNAME", "PATH", "LANG", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK")
_KEPT_PREFIXES = ("LC_", "XDG_", "DBUS_", "ROOST_HOME", "ZDOTDIR")


async def environment() -> dict[str, str]:
    """Return what the login shell exports, and what any shell that it goes on to, as with `exec fish`, exports."""
    shell = shells.users_shell(os.environ)
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    reports = await shells.start(shell, kept | {"SHELL": shell})
    return dict(reports[-1].env)
