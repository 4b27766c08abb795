"""Awaiting something with a timeout that returns None instead of raising."""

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
