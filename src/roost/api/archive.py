from typing import Annotated

from fastapi import Query
from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import archiving, sessions
from roost.views.worktrees import Merged

router = new_router("archive")


class ArchiveSession(Body):
    force: bool = Field(False, description="Save uncommitted work under a ref, instead of refusing.")


@router.post("/sessions/{name}/archive")
async def archive_session(call: Call, name: str, body: ArchiveSession | None = None) -> views.Removed:
    """Stop a session, take it off the list and move its worktree to the trash. Its branch and records are kept."""
    return await archiving.archive(call, name, force=bool(body and body.force))


@router.get("/archive")
async def list_archived(
    call: Call, status: Annotated[list[views.Shown] | None, Query()] = None, folder: str | None = None
) -> list[views.Session]:
    """The archived sessions, here and on every connected host, the latest first."""
    return sessions.matching(await archiving.list_all(call), status or (), folder)


@router.get("/sessions/{name}/merged")
async def check_merged(call: Call, name: str) -> Merged:
    """Whether the session is at rest and its work is merged: by its pull requests, or else by its worktree's branch."""
    return await archiving.merged(call, name)
