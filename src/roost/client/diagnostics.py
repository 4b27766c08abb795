"""Finding out why, and what is installed."""

from __future__ import annotations

from roost.client.base import Verbs
from roost.connection import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from roost import views


class DiagnosticVerbs(Verbs):
    def explain(self, name: str) -> views.Explanation:
        """Why the session has its state, and each source's latest word."""
        explanation: views.Explanation = self._link.call("GET", f"/sessions/{quoted(name)}/explanation")
        return explanation

    def trace(self, name: str, *, redact: bool = True) -> list[dict[str, Any]]:
        """The evidence behind its states, for a bug report."""
        return list(self._link.call("GET", f"/sessions/{quoted(name)}/trace?redact={redact}"))

    def doctor(self) -> list[views.Check]:
        """Check what roost needs."""
        return list(self._link.call("POST", "/doctor", {"env": self._env}))

    def agents(self) -> list[views.Agent]:
        """The agents that roost knows, whether each is installed, and what it can do."""
        return list(self._link.call("POST", "/agents", {"env": self._env}))

    def try_rules(self, agent: str, screen: str = "", title: str | None = None) -> views.Verdict:
        """What an agent's rules make of a captured screen and a title."""
        body = {"screen": screen, "title": title}
        verdict: views.Verdict = self._link.call("POST", f"/agents/{quoted(agent)}/try", body)
        return verdict

    def test_alerts(self) -> list[views.Check]:
        """Send a test alert to every target."""
        return list(self._link.call("POST", "/alerts/test"))
