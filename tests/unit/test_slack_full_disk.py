"""On a full disk the bridge does nothing that it could not record, and goes on once there is room."""

import asyncio
import sqlite3
from types import SimpleNamespace

import pytest

from roost.slack.rate_limits import RateLimiter
from roost.slack.sender import CREATE, Sender
from roost.slack.web_api import CurrentProblems
from roost.store.slack import ChannelLink, IncomingEvent
from support.in_process import OWNER, Daemon, running, settled


def test_no_channel_is_made_until_it_can_be_recorded(tmp_path):
    made = []

    async def call(method, lane, **arguments):
        made.append(method)
        return {"channel": {"id": "C1"}}

    async def scenario():
        async with Daemon(tmp_path) as daemon:
            records, transaction = daemon.slack_records, daemon.runtime.ledger.transaction
            sender = Sender(
                SimpleNamespace(call=call, limiter=RateLimiter(), problems=CurrentProblems()), records, transaction
            )
            with transaction():
                records.add(ChannelLink("link", "id", "a"))
            with daemon.full_disk(), pytest.raises(sqlite3.Error):
                await sender.run()
            async with running(sender.run()):
                await settled()
            assert (made, records.link("link").channel) == ([CREATE], "C1")

    asyncio.run(scenario())


def test_a_command_waits_for_room_and_is_then_run_once(tmp_path):
    ran = []

    async def command(ctx, heard):
        ran.append(heard.text)

    async def scenario():
        async with Daemon(tmp_path) as daemon:
            inbox = daemon.slack_inbox(command)
            inbox.store(IncomingEvent("id", "command", "C1", OWNER, 0, "stop"))
            with daemon.full_disk(), pytest.raises(ExceptionGroup):
                await inbox.run()
            assert ran == []
            async with running(inbox.run()):
                await settled()
            assert (ran, daemon.slack_records.unhandled()) == (["stop"], [])

    asyncio.run(scenario())


def test_a_channels_messages_are_taken_again_once_there_is_room(tmp_path):
    async def scenario():
        async with Daemon(tmp_path) as daemon:
            inbox = daemon.slack_inbox(command=None)
            inbox.store(IncomingEvent("C1/1", "message", "C1", OWNER, 0, "hello"))
            with daemon.full_disk(), pytest.raises(ExceptionGroup):
                await inbox.run()
            async with running(inbox.run()):
                await settled()
            assert daemon.slack_records.unhandled() == []

    asyncio.run(scenario())
