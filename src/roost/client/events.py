"""Reading and following events."""

from __future__ import annotations

import json

from roost.client.base import Verbs
from roost.connection import quoted
from roost.errors import RoostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from roost import views

_EVENT_PAGE = 1000
_CHANGES = ("state", "status")


class EventVerbs(Verbs):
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


def _events_path(since: int | None, kinds: Sequence[str]) -> str:
    return "/events?" + "&".join(
        [*(f"kind={quoted(kind)}" for kind in kinds), *([] if since is None else [f"since={since}"])]
    )
