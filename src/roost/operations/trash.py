"""Lists and empties the trash, which holds removed worktrees."""

import asyncio
from collections.abc import Sequence

from roost.core import authority
from roost.errors import NotFound, RoostError
from roost.operations import input_limits
from roost.operations.context import Context
from roost.system import trash
from roost.views.worktrees import TrashEntry


async def list_all(ctx: Context) -> list[TrashEntry]:
    authority.require(ctx.caller, "observe")
    entries = await asyncio.to_thread(trash.entries, ctx.runtime.services.home.trash)
    return [_serialize(entry) for entry in entries if entry.is_complete]


@input_limits.enforced
async def empty(ctx: Context, ids: Sequence[str] | None) -> list[TrashEntry]:
    """Delete these entries, or all of them. If one cannot be deleted, the others still are."""
    authority.require(ctx.caller, "administer")
    async with ctx.runtime.worktree_lock:  # so that no entry is deleted while it is being filled
        entries = {entry.id: entry for entry in await asyncio.to_thread(trash.entries, ctx.runtime.services.home.trash)}
        if unknown := [id for id in ids or () if id not in entries]:
            raise NotFound("unknown_entry", f"the trash has no entry {unknown[0]!r}", "`roost trash` lists them.")
        chosen = [entry for entry in entries.values() if ids is None or entry.id in ids]
        _require_unused(ctx, chosen)
        deleted, failures = [_serialize(entry) for entry in chosen if entry.is_complete], []
        for entry in chosen:
            try:
                await trash.delete(entry)
            except RoostError as error:
                failures.append(error)
    if failures:
        raise failures[0]
    return deleted


def _require_unused(ctx: Context, entries: Sequence[trash.Entry]) -> None:
    for session in ctx.ledger.sessions.values():
        if used := next((entry for entry in entries if any(map(entry.contains, session.folders))), None):
            hint = f"`roost rm {session.spec.name}` first, or name the other entries."
            raise RoostError("worktree_in_use", f"{used.id} holds the folder of {session.spec.name}", hint)


def _serialize(entry: trash.Entry) -> TrashEntry:
    return {
        "id": entry.id,
        "path": str(entry.files),
        "session": entry.info.session,
        "repository": entry.info.repository,
        "branch": entry.info.branch,
        "saved_ref": entry.info.saved_ref,
        "bytes": entry.info.bytes,
        "removed_at": entry.info.removed_at,
        "expires_at": entry.expires_at,
    }
