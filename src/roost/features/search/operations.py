"""Searches the turns of this machine's sessions, and those of other hosts."""

import os
from typing import Annotated

from pydantic import Field

from roost import views
from roost.core import authority
from roost.core.session import Session
from roost.errors import BadInput
from roost.features.search import words as folding
from roost.features.search.index import Query
from roost.features.search.indexer import Indexer
from roost.operations import input_limits, relaying
from roost.operations.context import Context
from roost.system.clock import clock

Words = Annotated[str, Field(max_length=1000, description="Any text. A turn must have all of its words.")]
Since = Annotated[float | None, Field(description="Only turns that began at this time or later.")]
HitCount = Annotated[int, Field(ge=1, le=10_000)]


@input_limits.enforced
async def search(ctx: Context, words: Words, folder: str | None, since: Since, limit: HitCount) -> list[views.Hit]:
    """Return the newest turns that have all the words."""
    authority.require(ctx.caller, "observe")
    if folder is not None and ("\0" in folder or not os.path.isabs(folder)):
        raise BadInput("bad_folder", f"{folder!r} is not an absolute path", "The daemon has no current folder.")
    if not (phrases := folding.phrases(words)):
        return []
    chosen = None if folder is None else _sessions_in(ctx, os.path.realpath(folder))
    query = Query(phrases, chosen, None if since is None else clock.from_wall(since), limit)
    hits: list[views.Hit] = [
        {
            "session": session.spec.name,
            "turn": match.turn,
            "snippet": match.snippet,
            "at": clock.to_wall(match.started_at),
            "archived": session.archival is not None,
        }
        for match in await ctx.runtime.service(Indexer).find(query)
        if (session := ctx.ledger.sessions.get(match.session))
    ]
    options = {"words": words, "folder": folder, "since": since, "limit": limit}
    hits += await relaying.from_every_host(ctx, "/search", options, list[views.Hit])
    return sorted(hits, key=lambda hit: hit["at"], reverse=True)[:limit]


def _sessions_in(ctx: Context, folder: str) -> list[str]:
    places = ((id, place) for id, session in ctx.ledger.sessions.items() for place in _places(session))
    return [id for id, place in places if f"{place}/".startswith(f"{folder.rstrip('/')}/")]


def _places(session: Session) -> set[str]:
    """Return the folders that a session works in. One in a worktree also counts as being in its repository."""
    spec, worktree = session.spec, session.spec.worktree
    return session.folders | ({worktree.repository + spec.folder.removeprefix(worktree.path)} if worktree else set())
