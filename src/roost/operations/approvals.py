"""Commands and launch arguments that an agent proposes need the user's approval, since they could widen its rights."""

from roost.core.signals import ApprovalDropped, ApprovalWanted
from roost.errors import Forbidden
from roost.operations.context import Context, new_id


async def require(ctx: Context, title: str, what: str, folder: str) -> None:
    """Raise an ask in the calling session, and return once the user has allowed it. Any other ending is an error."""
    id, ledger, asker = new_id(), ctx.ledger, ctx.session(ctx.caller.name, "observe")

    def verdict() -> str | None:
        ask = next((ask for ask in ctx.current(asker).facts.asks if ask.id == id), None)
        if ask is None and (stored := ledger.session_records.ask(id)):
            ask = stored[0]
        if ask is None or ask.ending is None:
            return None
        return ask.answer.verb if ask.answer else ask.ending

    ctx.runtime.step(asker.spec.id, ApprovalWanted(id, title, f"{what}\nin {folder}"))
    try:
        if await ctx.wait(ledger.until(verdict, asker.spec.id)) != "allow":
            raise Forbidden("forbidden", "the person did not allow that", "Go on without it.")
    finally:
        if asker.spec.id in ctx.runtime.live:
            ctx.runtime.step(asker.spec.id, ApprovalDropped(id))
