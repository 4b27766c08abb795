"""Helpers for waiting in asyncio: for a result with a timeout, and for work in flight to finish."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def at_most(seconds: float | None, work: Awaitable[T]) -> T | None:
    """Returns the result of `work`. If that takes longer than `seconds`, cancels it and returns None."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        return None


class InFlight:
    """Counts the `with` blocks that are running, so that a daemon can let them finish before it stops."""

    def __init__(self) -> None:
        self._count, self._is_quiet = 0, asyncio.Event()

    def __enter__(self) -> None:
        self._count += 1
        self._is_quiet.clear()

    def __exit__(self, *error: object) -> None:
        self._count -= 1
        if not self._count:
            self._is_quiet.set()

    async def finished(self) -> None:
        if self._count:
            await self._is_quiet.wait()
