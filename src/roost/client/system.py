"""Events, diagnostics and the daemon."""

from __future__ import annotations

import json
import os
import sys

from roost.client.base import Verbs
from roost.connection import quoted
from roost.errors import RoostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from roost import views
    from roost.views.service import Service

_EVENT_PAGE = 1000
_CHANGES = ("state", "status")


class SystemVerbs(Verbs):
    def events(self, *, since: int | None = None, kinds: Sequence[str] = _CHANGES) -> list[views.Event]:
        """All the events after an id, or else the latest thousand."""
        events: list[views.Event] = self._link.call("GET", _events_path(since, kinds))
        while since is not None and events and len(events) % _EVENT_PAGE == 0 and events[-1]["id"] != since:
            since = events[-1]["id"]
            events += self._link.call("GET", _events_path(since, kinds))
        return events

    def follow(self, *, since: int | None = None, kinds: Sequence[str] = _CHANGES) -> Iterator[views.Event]:
        """Events as they happen, from an id or else from the first `next`. None is lost in a restart."""
        while True:
            try:
                for line in self._link.lines(_events_path(since, kinds) + "&follow=true"):
                    if line.startswith(b": after "):
                        since = int(line.split()[-1])
                    elif line.startswith(b"data: ") and line.endswith(b"\n"):
                        event: views.Event = json.loads(line[6:])
                        since = event["id"]
                        yield event
            except RoostError as error:
                self._link.recover(error)

    def explain(self, name: str) -> views.Explanation:
        explanation: views.Explanation = self._link.call("GET", f"/sessions/{quoted(name)}/explanation")
        return explanation

    def trace(self, name: str, *, redact: bool = True) -> list[dict[str, Any]]:
        return list(self._link.call("GET", f"/sessions/{quoted(name)}/trace?redact={redact}"))

    def doctor(self) -> list[views.Check]:
        return list(self._link.call("POST", "/doctor", {"env": dict(self._link.env)}))

    def agents(self) -> list[views.Agent]:
        return list(self._link.call("POST", "/agents", {"env": dict(self._link.env)}))

    def try_rules(self, agent: str, screen: str = "", title: str | None = None) -> views.Verdict:
        """What an agent's rules make of a captured screen and a title."""
        body = {"screen": screen, "title": title}
        verdict: views.Verdict = self._link.call("POST", f"/agents/{quoted(agent)}/try", body)
        return verdict

    def test_alerts(self) -> list[views.Check]:
        return list(self._link.call("POST", "/alerts/test"))

    def web(self, *, new_token: bool = False) -> views.Web:
        """Turn the web board on. `url` logs in when opened, and `token` is for `Authorization: Bearer`."""
        board: views.Web = self._link.call("POST", "/web", {"new_token": new_token})
        return board

    def web_off(self) -> views.Web:
        board: views.Web = self._link.call("DELETE", "/web")
        return board

    def daemon_start(self) -> views.Daemon:
        daemon: views.Daemon = self._link.call("GET", "/daemon", start=True)
        return daemon

    def daemon_status(self) -> views.Daemon:
        return self._daemon("GET", "/daemon")

    def daemon_stop(self) -> views.Daemon:
        """Return once it has gone. The agents run on."""
        if self._daemon("POST", "/daemon/stop")["running"]:
            self._link.wait_for_exit()
        return self._no_daemon()

    def daemon_run(self) -> views.Daemon:
        """Start it, and return once it has been stopped. A replacement is no stop, and a crash raises."""
        self.daemon_start()
        self._link.outlast_daemons()
        if os.path.exists(self._link.home.api_socket):
            raise RoostError("daemon_failed", "the daemon crashed", f"{self._link.home.log} may have the details.")
        return self._no_daemon()

    def daemon_install(self) -> Service:
        """Write a systemd user unit or a launchd agent. `next` is the command that turns it on."""
        from roost.client import service

        self.daemon_start()  # which writes the script that the service runs
        return service.install(self._link.env, sys.platform)

    def daemon_uninstall(self) -> Service:
        from roost.client import service

        return service.uninstall(self._link.env, sys.platform)

    def _daemon(self, method: str, path: str) -> views.Daemon:
        try:
            daemon: views.Daemon = self._link.call(method, path, start=False, patience=10)
        except RoostError as error:
            if error.code not in ("daemon_not_running", "daemon_lost"):
                raise
            return self._no_daemon()
        return daemon

    def _no_daemon(self) -> views.Daemon:
        return {"running": False, "pid": None, "version": None, "home": self._link.home.path, "started_at": None}


def _events_path(since: int | None, kinds: Sequence[str]) -> str:
    return "/events?" + "&".join(
        [*(f"kind={quoted(kind)}" for kind in kinds), *([] if since is None else [f"since={since}"])]
    )
