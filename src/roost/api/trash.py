from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import trash

router = new_router("trash")


class EmptyTrash(Body):
    ids: list[str] | None = Field(None, description="The entries to delete. By default, all of them.")


@router.get("/trash")
async def list_trash(call: Call) -> list[views.TrashEntry]:
    """The removed worktrees that are still kept, the newest first."""
    return await trash.list_all(call)


@router.post("/trash/empty")
async def empty_trash(call: Call, body: EmptyTrash) -> list[views.TrashEntry]:
    """Delete removed worktrees for good, and return those that were deleted."""
    return await trash.empty(call, body.ids)
