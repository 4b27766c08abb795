"""Waiting for a limited time."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")


async def at_most(seconds: float | None, work: Awaitable[T]) -> T | None:
    """The work's result, or None if the time ran out, which cancels the work."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        return None
