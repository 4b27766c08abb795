"""Turning the web board on and off."""

from typing import Protocol

from roost import views
from roost.core import authority
from roost.errors import Forbidden
from roost.operations.context import Context


class Board(Protocol):
    async def turn_on(self, *, new_token: bool) -> views.Web: ...

    async def turn_off(self) -> views.Web: ...


async def turn_on(ctx: Context, board: Board, *, new_token: bool) -> views.Web:
    _require_own_machine(ctx)
    return await board.turn_on(new_token=new_token)


async def turn_off(ctx: Context, board: Board) -> views.Web:
    _require_own_machine(ctx)
    return await board.turn_off()


def _require_own_machine(ctx: Context) -> None:
    """Whoever has a token that is about to be revoked must not be able to fetch the next one."""
    authority.require(ctx.caller, "administer")
    if ctx.caller.via == "web":
        raise Forbidden("forbidden", "the web board cannot be managed through itself", "Run `roost web` in a shell.")
