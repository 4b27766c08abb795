"""Desktop notifications, with whichever notifier the machine has."""

import asyncio
import html
import shutil
import sys

from roost.system import commands

TIMEOUT = 10.0
_BUS, _OBJECT = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


class Desktop:
    def __init__(self) -> None:
        self._shown: dict[str, asyncio.Future[commands.CommandResult]] = {}

    def show(self, title: str, body: str, ask: str | None) -> asyncio.Future[commands.CommandResult]:
        showing = asyncio.ensure_future(_show(title, body, ask))
        if ask:
            self._shown[ask] = showing
        return showing

    async def withdraw(self, ask: str) -> None:
        if (showing := self._shown.pop(ask, None)) is None:
            return
        number = (await showing).output.strip()
        if sys.platform == "darwin":
            argv = ["terminal-notifier", "-remove", f"roost-{ask}"]
        elif not number.isdecimal():
            return
        elif shutil.which("gdbus"):
            argv = ["gdbus", "call", "--session", "-d", _BUS, "-o", _OBJECT, "-m", f"{_BUS}.CloseNotification", number]
        else:
            argv = ["dbus-send", "--type=method_call", f"--dest={_BUS}", _OBJECT, f"{_BUS}.CloseNotification"]
            argv.append(f"uint32:{number}")
        await commands.run(argv, timeout=TIMEOUT)


async def _show(title: str, body: str, ask: str | None) -> commands.CommandResult:
    if sys.platform == "darwin":
        if shutil.which("terminal-notifier"):
            group = ["-group", f"roost-{ask}"] if ask else []
            return await commands.run(
                ["terminal-notifier", "-title", title, *group], timeout=TIMEOUT, stdin=body.encode()
            )
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        return await commands.run(["osascript", *script, title, body], timeout=TIMEOUT)
    # The body is read as markup, after backslash escapes have been undone.
    text = ["--app-name=roost", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    result = await commands.run(["notify-send", "--print-id", *text], timeout=TIMEOUT)
    if "print-id" in result.problem:  # libnotify before 0.8
        return await commands.run(["notify-send", *text], timeout=TIMEOUT)
    return result
