"""Telling the person: on the desktop, through Apprise, or with a command of their own."""

import asyncio
import json
import logging
import os
import sys
from collections.abc import Awaitable, Collection

from roost.core.feature import Alert
from roost.features.alerts.desktop import Desktop
from roost.settings import AlertSettings
from roost.system import commands

log = logging.getLogger(__name__)
TIMEOUT = 30.0


class Notifier:
    """Each target is a process of its own with a time limit, so one that hangs delays nothing else."""

    def __init__(self, runtime: object) -> None:
        self.desktop = Desktop()

    async def send(
        self, settings: AlertSettings, session: str, alert: Alert, reached: Collection[str] = ()
    ) -> dict[str, commands.CommandResult]:
        """Try every target that is not among those `reached`, and return how each fared."""
        title = f"{session} {alert.headline}"
        attempts: dict[str, Awaitable[commands.CommandResult]] = {}
        if settings.desktop and "desktop" not in reached:
            attempts["desktop"] = self.desktop.show(title, alert.body, alert.ask)
        for number, url in enumerate(settings.urls, 1):
            if (target := f"url {number} ({url.partition(':')[0]})") not in reached:
                attempts[target] = _apprise(url, title, alert.body)
        if settings.command and "command" not in reached:
            payload = {"session": session, "kind": alert.kind, "title": title, "body": alert.body, "ask": alert.ask}
            stdin = json.dumps(payload).encode() + b"\n"
            attempts["command"] = commands.run(["/bin/sh", "-c", settings.command], timeout=TIMEOUT, stdin=stdin)
        results = dict(zip(attempts, await asyncio.gather(*attempts.values()), strict=True))
        for target, result in results.items():
            if not result.ok:
                log.info("no alert reached %s: %s", target, result.problem)
        return results


def _apprise(url: str, title: str, body: str) -> Awaitable[commands.CommandResult]:
    """The URL holds a secret, so it goes on standard input and not on the command line."""
    request = json.dumps({"url": url, "title": title, "body": body or title}).encode()
    script = os.path.join(os.path.dirname(__file__), "push.py")
    return commands.run([sys.executable, "-P", script], timeout=TIMEOUT, stdin=request)
