"""Gives a session another name. Its folder, worktree and branch keep theirs."""

import contextlib

from roost import views
from roost.core.status import status
from roost.errors import RoostError
from roost.operations import input_limits, serializers, starting
from roost.operations.context import Context
from roost.system.tmux import TmuxError


@input_limits.enforced
async def rename(ctx: Context, name: str, new_name: str) -> views.Session:
    session = ctx.session(name, "drive")
    if new_name == name:
        return serializers.session(ctx.runtime, session)
    ctx.require_unreserved(name)
    starting.require_free_name(ctx, new_name)
    if status(session.facts).state == "starting":  # a launch that fails puts back the session as it was before
        raise RoostError("not_ready", f"{name} is being launched", "Try again in a moment.")
    ctx.ledger.rename(session.spec.id, new_name)
    view = serializers.session(ctx.runtime, ctx.current(session))
    with contextlib.suppress(TmuxError):  # the name is only for display there, and the terminal may have gone
        await ctx.runtime.services.tmux.set_title(session.facts.launch, new_name)
    return view
