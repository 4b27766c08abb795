"""A daemon finishes what is under way before it gives way to a newer one."""

import asyncio

import pytest

from roost.api.calls import FROM_THE_WEB
from roost.api.version_handover import VersionHandover
from roost.store.slack import IncomingEvent
from support.in_process import OWNER, Daemon, running, settled


async def post(app, path, **scope):
    async def send(message):
        pass

    await app({"type": "http", "method": "POST", "path": path, "headers": [], **scope}, None, send)


def from_the_web(daemon, work):
    """The board's port has an application of its own."""
    return post(VersionHandover(work, daemon.runtime), "/v1/sessions", **{FROM_THE_WEB: True})


def from_slack(daemon, work):
    inbox = daemon.slack_inbox(command=work)
    inbox.store(IncomingEvent("id", "command", "C1", OWNER, 0, "new shop"))
    return inbox.run()


@pytest.mark.parametrize("way_in", [from_the_web, from_slack])
def test_an_upgrade_waits_for_work_that_came_by_another_way(tmp_path, way_in):
    async def scenario():
        is_done = asyncio.Event()

        async def work(*arguments):
            await is_done.wait()

        async with Daemon(tmp_path) as daemon, running(way_in(daemon, work)):
            await settled()
            retiring = post(
                VersionHandover(None, daemon.runtime), "/v1/daemon/retire", headers=[(b"roost-version", b"999")]
            )
            async with running(retiring):
                await settled()
                assert not daemon.runtime.stopping.is_set()
                is_done.set()
                await settled()
                assert daemon.runtime.stopping.is_set()

    asyncio.run(scenario())
