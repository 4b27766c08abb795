"""Makes an operation idempotent: a request that is sent again with the same key changes nothing.

    request_key = RequestKey(ctx, key, ("snooze", minutes))
    if not request_key.find(session.spec.id):
        ctx.runtime.put_record(record, request_key.write(session.spec.id))

A key belongs to one caller and one scope, which is the id of what the request is about. If that is a session, the key
is deleted with the session. Messages do not use this: their key is part of their JSON, and shared by all callers.
"""

import asyncio
import contextlib
from dataclasses import dataclass
from weakref import WeakValueDictionary

from roost.core.text import short_id
from roost.daemon.ledger import Write
from roost.errors import RoostError
from roost.operations.context import Context
from roost.store.request_keys import KeyUse

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class RequestKey:
    ctx: Context
    key: str | None  # None if the caller gave none, and then no request is a repeat
    request: tuple[object, ...]  # what was asked for, which is compared by its repr
    within: str = ""  # the id of a part of the scope, such as a task, if the key counts only there

    def find(self, scope: str) -> KeyUse | None:
        """Return the key's earlier use, if it has one. Refuse if that was for a different request."""
        use = None if self.key is None else self.ctx.ledger.request_keys.find(scope, self._name)
        if use and use.request != short_id(self.request):
            message = f"the key {self.key!r} was used for another request"
            raise RoostError("key_reused", message, "Give each request a key of its own.")
        return use

    def write(self, scope: str, subject: str | None = None) -> Write:
        """Return the write that stores the key, to commit with the change. `subject` is the id of what that made."""

        def add() -> None:
            if self.key is not None:
                self.ctx.ledger.request_keys.add(scope, self._name, short_id(self.request), subject)

        return add

    def lock(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Hold this if there is an `await` between `find` and the commit, since a repeat could arrive meanwhile."""
        return contextlib.nullcontext() if self.key is None else _locks.setdefault(self._name, asyncio.Lock())

    @property
    def _name(self) -> str:
        return f"{self.ctx.caller.label}/{self.within}/{self.key}"
