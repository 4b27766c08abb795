"""Waiting for a limited time."""

import asyncio
import contextlib

import pytest

from roost import waiting
from roost.daemon.ledger import Ledger
from roost.store import database
from roost.store.launch_backup import LaunchRecords


def test_it_gives_the_result_or_none():
    assert asyncio.run(waiting.at_most(None, asyncio.sleep(0, "done"))) == "done"
    assert asyncio.run(waiting.at_most(0.01, asyncio.sleep(600, "done"))) is None


@pytest.mark.parametrize("turns_between", range(3))
def test_a_cancellation_that_comes_as_the_work_ends_is_not_dropped(turns_between):
    async def follow(news):
        await waiting.at_most(600, news.wait())
        await asyncio.sleep(1)

    async def cancel_at_the_news():
        news = asyncio.Event()
        following = asyncio.create_task(follow(news))
        for _ in range(3):
            await asyncio.sleep(0)
        news.set()
        for _ in range(turns_between):
            await asyncio.sleep(0)
        following.cancel()
        await following

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_at_the_news())


def test_a_change_that_comes_as_the_time_ends_is_found(tmp_path):
    async def wait(ledger):
        changes = []
        asyncio.get_running_loop().call_soon(lambda: (changes.append("shown"), ledger.wake("a")))
        return await ledger.within(0, lambda: changes, "a")

    with contextlib.closing(database.connect(str(tmp_path / "roost.db"), database.migrations())) as store:
        assert asyncio.run(wait(Ledger(store, LaunchRecords(str(tmp_path)), []))) == ["shown"]
