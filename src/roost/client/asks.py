"""Reading the feed, and answering it."""

from __future__ import annotations

from roost.client.base import Verbs
from roost.connection import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from roost import views


class AskVerbs(Verbs):
    def feed(self, *, all: bool = False) -> list[views.Ask]:
        """List the open asks, oldest first. `all` adds the latest that have ended."""
        return self._api.call("GET", f"/asks?all={all}")

    def ask(self, id: str) -> views.Ask:
        """Return one ask, open or ended."""
        return self._api.call("GET", f"/asks/{quoted(id)}")

    def answer(
        self,
        id: str,
        answer: str = "choice",
        *,
        message: str | None = None,
        stop: bool = False,
        choices: Sequence[str | Sequence[str]] = (),
        mode: str | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> views.Ask:
        """Answer an ask, and return once the agent has taken this answer. `choices` has an entry for each question."""
        picks = [[choice] if isinstance(choice, str) else list(choice) for choice in choices]
        body = {"answer": answer, "message": message, "stop": stop, "choices": picks, "mode": mode}
        return self._api.call("POST", f"/asks/{quoted(id)}/answer", {**body, "fields": fields and dict(fields)})
