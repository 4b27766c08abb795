"""Work that could not simply be asked for again, and that a daemon finishes before it gives way to another."""

import asyncio


class InFlight:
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
