"""Starting a session or a goal once, however often a request with the same key is sent."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Mapping
from weakref import WeakValueDictionary

from roost import views
from roost.core.request_key import RequestKey
from roost.core.text import short_id
from roost.operations import serializers
from roost.operations.context import Context

_locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


@contextlib.asynccontextmanager
async def keyed(ctx: Context, name: str | None, request: Mapping[str, object]) -> AsyncIterator[RequestKey | None]:
    """Requests with one key take turns, because a repeat can arrive before the first has stored anything."""
    if name is None:
        yield None
        return
    # The environment is left out, since a retry may come from another shell.
    asked = json.dumps({**request, "env": None}, sort_keys=True)
    async with _locks.setdefault((ctx.caller.label, name), asyncio.Lock()):
        yield RequestKey(ctx.caller.label, name, short_id(asked))


def session(ctx: Context, key: RequestKey | None) -> views.Session | None:
    """The session that was started with this key, until it is removed."""
    found = next((each for each in ctx.ledger.sessions.values() if key and key.repeats(each.spec.key)), None)
    return serializers.session(ctx.runtime, found) if found else None
