"""Runs the effects that records want, cancels the rest, and gives each result back to its record."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from roost.core.feature import Effect, EffectFailure, RecordKey
from roost.daemon.services import Services
from roost.errors import RoostError, bug
from roost.store.damage import StoreError
from roost.store.features import effect_scope

log = logging.getLogger(__name__)
# How often a write is tried again while the disk is full.
STORE_RETRY_INTERVAL = 1.0
# A handler takes the record's id and the effect. It returns a result or an `EffectFailure`, or it raises.
Handler = Callable[[str, Any], Awaitable[object]]
OnResult = Callable[[RecordKey, Effect, object], None]


class EffectRunner:
    def __init__(self, services: Services, handlers: Mapping[type[Effect], Handler], on_result: OnResult) -> None:
        self._services, self._handlers, self._on_result = services, handlers, on_result
        # A finished task stays here while its effect is wanted, so that the effect is not started again.
        self._tasks: dict[RecordKey, dict[Effect, asyncio.Task[object]]] = {}

    def reconcile(self, key: RecordKey, wanted: Sequence[Effect]) -> None:
        """Start each wanted effect that is not running, and cancel the record's other effects."""
        running = self._tasks.pop(key, {})
        for effect in running.keys() - set(wanted):
            running.pop(effect).cancel()
        for effect in wanted:
            if effect not in running:
                running[effect] = self._services.spawn(self._run(key, effect))
        if running:
            self._tasks[key] = running

    async def _run(self, key: RecordKey, effect: Effect) -> None:
        if effect.at_most_once and not await self._mark_started(key, effect):
            error = RoostError("uncertain", "it was started earlier, and its result is not known")
            await until_stored(lambda: self._on_result(key, effect, EffectFailure(error)))
            return
        for number in itertools.count(1):
            attempt = self._attempt(key, effect, is_last=effect.at_most_once or number >= effect.max_attempts)
            if await (attempt if effect.is_cancellable else asyncio.shield(self._services.spawn(attempt))):
                return
            await asyncio.sleep(effect.backoff.delay(number))

    async def _mark_started(self, key: RecordKey, effect: Effect) -> bool:
        """Store that the effect has started. Return False if it had been started before."""
        ledger, scope = self._services.ledger, effect_scope(key)
        if ledger.request_keys.find(scope, repr(effect)):
            return False

        def mark() -> None:
            with ledger.transaction():
                ledger.request_keys.add(scope, repr(effect), "", None)

        await until_stored(mark)
        return True

    async def _attempt(self, key: RecordKey, effect: Effect, is_last: bool) -> bool:
        """Run the handler, and give the record its result. Return False instead if it should be tried again."""
        try:
            result = await self._handlers[type(effect)](key[1], effect)
        except RoostError as error:
            result = EffectFailure(error)
        except Exception as error:  # the record is waiting for a result, whatever went wrong
            log.exception("%s failed for %s %s", type(effect).__name__, *key)
            result = EffectFailure(bug(error))
        if isinstance(result, EffectFailure) and not is_last:
            return False
        await until_stored(lambda: self._on_result(key, effect, result))
        return True


async def until_stored(write: Callable[[], None]) -> None:
    """Retry a write until there is room for it, so that the result of finished work is not lost."""
    while True:
        try:
            return write()
        except StoreError:
            await asyncio.sleep(STORE_RETRY_INTERVAL)
