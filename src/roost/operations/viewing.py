"""Sitting at a session's terminal from elsewhere."""

from roost.operations import sessions
from roost.operations.context import Context
from roost.system.viewer import Size, Viewer

__all__ = ["Size", "Viewer", "viewer"]


def viewer(ctx: Context, name: str) -> Viewer:
    """It is a real client of tmux, so whatever follows from attaching follows from this too."""
    return Viewer(ctx.runtime.services.tmux, sessions.prepare_to_attach(ctx, name).facts.launch)
