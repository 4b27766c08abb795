"""Registers search with the daemon, and defines its route."""

from roost import views
from roost.api.calls import Call, new_router
from roost.daemon.plugin import Plugin
from roost.daemon.runtime import Runtime
from roost.features.search import operations
from roost.features.search.indexer import Indexer
from roost.features.search.operations import HitCount, Since, Words

router = new_router("search")


@router.get("/search")
async def search(
    call: Call, words: Words, folder: str | None = None, since: Since = None, limit: HitCount = 100
) -> list[views.Hit]:
    """The turns whose prompts, answers and steps have all the words, newest first, on every connected host."""
    return await operations.search(call, words, folder, since, limit)


def _start(runtime: Runtime) -> None:
    runtime.services.keep_running(runtime.service(Indexer).run)


PLUGIN = Plugin(router=router, on_start=_start, on_remove=lambda runtime, _: runtime.service(Indexer).has_removal.set())
