"""Reading the steps of a session's turns. Every reply is one page, so a turn of any length is quick to open."""

from typing import Annotated

from pydantic import Field

from roost import views
from roost.operations import input_limits, serializers
from roost.operations.context import Context

PAGE_SIZE = 200
PageSize = Annotated[int, Field(ge=1, le=500)]
LogVersion = Annotated[int, Field(ge=0, lt=2**53, description="The `log_version` of an earlier page or session.")]
Number = Annotated[int | None, Field(ge=1, lt=2**53)]


@input_limits.enforced
def latest(ctx: Context, name: str, turn: Number, before: Number, limit: PageSize) -> views.StepPage:
    session = ctx.session(name, "observe")
    found = ctx.ledger.session_records.steps.latest(session.spec.id, turn, before, limit + 1)
    steps = [serializers.turn_step(*stored) for stored in reversed(found[:limit])]
    return {"steps": steps, "more": len(found) > limit, "log_version": session.facts.log_version}


@input_limits.enforced
def changes(ctx: Context, name: str, after: LogVersion, limit: PageSize = PAGE_SIZE) -> views.StepPage:
    session = ctx.session(name, "observe")
    found = ctx.ledger.session_records.steps.changed_after(session.spec.id, after, limit + 1)
    has_more = len(found) > limit
    version = found[limit - 1].step.version if has_more else session.facts.log_version
    steps = [serializers.turn_step(*stored) for stored in sorted(found[:limit])]
    return {"steps": steps, "more": has_more, "log_version": version}


@input_limits.enforced
async def wait(ctx: Context, name: str, after: LogVersion, timeout: input_limits.Timeout) -> views.StepPage:
    """Wait until a step or a turn has changed, or the agent has exited."""
    session = ctx.session(name, "observe")

    def has_news() -> bool:
        facts = ctx.current(session).facts
        return facts.log_version != after or facts.exit is not None

    await ctx.wait(ctx.ledger.until(has_news, session.spec.id), timeout)
    return changes(ctx, ctx.current(session).spec.name, after)
