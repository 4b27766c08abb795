"""The daemon, its service and its web board."""

from __future__ import annotations

import os
import sys

from roost.client.base import Verbs
from roost.errors import RoostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roost import views
    from roost.views.daemon import Service


class DaemonVerbs(Verbs):
    def web(self, *, new_token: bool = False) -> views.Web:
        """Turn the web board on. `url` logs in when opened, and `token` is for `Authorization: Bearer`."""
        board: views.Web = self._link.call("POST", "/web", {"new_token": new_token})
        return board

    def web_off(self) -> views.Web:
        """Turn the web board off."""
        board: views.Web = self._link.call("DELETE", "/web")
        return board

    def daemon_start(self) -> views.Daemon:
        """Start it, unless it runs."""
        daemon: views.Daemon = self._link.call("GET", "/daemon", start=True)
        return daemon

    def daemon_status(self) -> views.Daemon:
        """Whether it runs. This starts none."""
        daemon = self._daemon("GET", "/daemon")
        if not daemon["running"] and (pid := self._link.lock_holder()):  # an older one whose socket was deleted
            return daemon | {"running": True, "pid": pid}
        return daemon

    def daemon_stop(self) -> views.Daemon:
        """Stop it, and return once it has gone. The agents run on."""
        was_running = self._daemon("POST", "/daemon/stop")["running"]
        if not was_running and self.daemon_status()["running"]:  # an older one with no socket: a successor ends it
            self.daemon_start()
            was_running = self._daemon("POST", "/daemon/stop")["running"]
        if was_running:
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
        """Remove the service's file. `next` is the command that stops it."""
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
