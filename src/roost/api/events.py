import json
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Query
from fastapi.responses import StreamingResponse

from roost import views
from roost.api.calls import Call, new_router
from roost.errors import RoostError
from roost.operations import events

router = new_router("events")
Since = Annotated[events.EventId, Query(description="Only events after this id.")]
Kinds = Annotated[list[views.EventKind] | None, Query(description="By default, state and status.")]


@router.get("/events", response_model=list[views.Event], responses={200: {"content": {"text/event-stream": {}}}})
async def list_events(
    call: Call,
    since: Since = None,
    kind: Kinds = None,
    limit: events.PageSize = events.MAX_PAGE_SIZE,
    follow: bool = False,
    accept: Annotated[str, Header()] = "",
    last_event_id: Annotated[events.EventId, Header()] = None,
) -> list[views.Event] | StreamingResponse:
    """The latest events. With `follow` or `Accept: text/event-stream`, new ones as server-sent events."""
    kinds = kind or ["state", "status"]
    if not follow and "text/event-stream" not in accept:
        return events.page(call, since, kinds, limit)
    call.begin_wait()
    start, stream = events.follow(call, since if last_event_id is None else last_event_id, kinds)

    async def frames() -> AsyncIterator[str]:
        yield f": after {start}\n\n"
        while True:
            try:
                event = await call.wait(anext(stream))
            except RoostError:  # the follower has gone
                return
            yield f"id: {event['id']}\ndata: {json.dumps(event)}\n\n"

    return StreamingResponse(frames(), media_type="text/event-stream", headers={"cache-control": "no-store"})
