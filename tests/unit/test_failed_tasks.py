"""A task of the daemon's raises while something waits for it. A wait that hangs fails by the test's time limit."""

import asyncio
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from roost import RoostError, agents
from roost.api import tool_port
from roost.core.facts import Facts
from roost.core.feature import Record
from roost.core.hosts import Host
from roost.core.session import Session, Spec, Terminal
from roost.daemon import launching
from roost.daemon.screen_watcher import ScreenWatcher
from roost.features.checks.conditions import Condition
from roost.features.goals import goal as goals
from roost.features.goals.feature import GOALS
from roost.features.pulls import operations
from roost.features.pulls.poller import Poller
from roost.hosts import ssh
from support.in_process import Daemon
from support.scripted_session import Script

pytestmark = pytest.mark.timeout(60)


def broken(*args, **options):
    raise ZeroDivisionError


@pytest.fixture
def run(tmp_path):
    """Run a scenario on a daemon that has one session."""

    async def on_daemon(scenario):
        async with Daemon(tmp_path) as daemon:
            spec = Spec("id", "a", "claude", str(tmp_path), (), 0.0)
            daemon.runtime.ledger.put(Session(spec, Terminal(""), Facts("launch", 0.0), 0.0))
            return await scenario(daemon)

    return lambda scenario: asyncio.run(on_daemon(scenario))


def test_a_merge_fails_with_its_poll_and_the_next_poll_is_not_held_up(run, monkeypatch):
    async def scenario(daemon):
        poller = daemon.runtime.service(Poller)
        with monkeypatch.context() as patch:
            patch.setattr(poller.github, "poll", broken)
            for _ in range(2):
                with pytest.raises(RoostError, match="roost has a bug: ZeroDivisionError"):
                    await operations.merge(daemon.ctx, "a", None, None, None, None)
            assert (await operations.refresh(daemon.ctx, "a", None))["pull_requests"] == []
        with daemon.full_disk(), pytest.raises(RoostError) as raised:
            await operations.merge(daemon.ctx, "a", None, None, None, None)
        assert raised.value.code == "store_failed"
        await poller.refresh(daemon.runtime.ledger.sessions["id"])

    run(scenario)


def test_adding_a_host_fails_with_its_link(run, monkeypatch):
    monkeypatch.setattr(ssh, "Tunnel", broken)
    with pytest.raises(RoostError, match="roost has a bug: ZeroDivisionError"):
        run(lambda daemon: daemon.runtime.hosts.add(Host("box", "box")))


def test_a_check_that_raises_still_has_a_result(run, monkeypatch):
    monkeypatch.setattr(launching, "environment", broken)
    a = Script()
    goal = goals.start("goal", goals.GoalSpec("Go", Condition("true"), 60), "owner", a.facts, 0)

    async def scenario(daemon):
        ledger = daemon.runtime.ledger
        ledger.put(replace(ledger.sessions["id"], facts=a.begin().end().facts))
        daemon.runtime.put_record(Record(GOALS, "id", goal))
        return await ledger.until(lambda: ledger.world.of(GOALS)["id"].result)

    assert run(scenario).began is False


def test_the_screen_and_the_agents_protocol_are_followed_again(run, monkeypatch):
    attempts = {"screen": asyncio.Queue(), "link": asyncio.Queue()}

    def failing(source):
        async def attempt(*args, **options):
            attempts[source].put_nowait(None)
            broken()

        return attempt

    monkeypatch.setattr(ScreenWatcher, "refresh", failing("screen"))
    monkeypatch.setattr(type(agents.AGENTS["claude"]), "link", lambda *args: SimpleNamespace(run=failing("link")))

    async def scenario(daemon):
        daemon.runtime.ledger.session_records.remember("id", {"config": daemon.runtime.services.home.path})
        daemon.runtime.observe("id", "%0", os.getpid())
        return [await queue.get() for queue in attempts.values() for _ in range(2)]

    assert len(run(scenario)) == 4


def test_a_tool_call_fails_with_the_server_that_it_waits_for(run, monkeypatch):
    monkeypatch.setattr(tool_port, "load_tools", lambda: SimpleNamespace(server=broken))
    monkeypatch.setattr(tool_port, "identify_session", lambda *args: None)

    async def scenario(daemon):
        sent = asyncio.Queue()
        await tool_port._ToolApp(daemon.runtime)({"type": "http", "method": "POST", "headers": []}, None, sent.put)
        return await sent.get()

    assert run(scenario)["status"] == 503
