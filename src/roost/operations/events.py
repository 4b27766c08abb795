"""Lists and follows the journal of events."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated, get_args

from pydantic import Field

from roost import views
from roost.core import authority
from roost.operations import input_limits, serializers
from roost.operations.context import Context, Runtime

MAX_PAGE_SIZE = 1000
EventId = Annotated[int | None, Field(ge=0, le=2**62)]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)]


@input_limits.enforced
def page(ctx: Context, since: EventId, kinds: Sequence[str], limit: PageSize) -> list[views.Event]:
    """Return the events after the id `since`, or the latest events if that is None."""
    authority.require(ctx.caller, "observe")
    own = not ctx.caller.sees_hosts
    after = ctx.ledger.journal.id_before_last(limit, kinds, own=own) if since is None else since
    return [serializers.event(*row) for row in ctx.ledger.journal.events(after, kinds, limit, own=own)]


def latest_id(runtime: Runtime, *, own: bool) -> int:
    """Return the id of the latest event. With `own`, events that were copied from other hosts do not count."""
    return runtime.ledger.journal.id_before_last(0, get_args(views.EventKind), own=own)


@input_limits.enforced
def follow(ctx: Context, since: EventId, kinds: Sequence[str]) -> tuple[int, AsyncIterator[views.Event]]:
    """Return the id after which a stream starts, and the stream. It reads the journal, so nothing is buffered."""
    authority.require(ctx.caller, "observe")
    start = ctx.ledger.journal.id_before_last(0, kinds) if since is None else since

    async def stream() -> AsyncIterator[views.Event]:
        position = start
        while True:
            for event in await ctx.ledger.until(lambda: page(ctx, position, kinds, MAX_PAGE_SIZE)):  # noqa: B023
                position = event["id"]
                yield event

    return start, stream()
