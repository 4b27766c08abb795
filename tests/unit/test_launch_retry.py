"""Between a launch that the agent rejected and the next, the session has exited, and so can be removed."""

import asyncio
from dataclasses import replace

import pytest

from roost import RoostError
from roost.core.facts import Exit, Facts
from roost.core.session import Session, Spec, Terminal
from roost.daemon import launching
from roost.operations import launches
from support.in_process import Daemon


@pytest.mark.parametrize(
    ("removal", "code"),
    [
        pytest.param(lambda runtime: runtime.reserved.add("a"), "not_ready", id="begun"),
        pytest.param(lambda runtime: runtime.ledger.remove("id"), "session_exited", id="finished"),
    ],
)
def test_a_session_that_is_removed_meanwhile_is_not_launched_again(tmp_path, monkeypatch, removal, code):
    spawned = []

    async def spawn_and_reject(ctx, session, *rest):
        spawned.append(session)
        rejection = Exit("crashed", 1, "error: unknown option '--plugin-dir'")
        ctx.ledger.put(replace(session, facts=replace(session.facts, exit=rejection)))

    async def scenario():
        async def discard(services, session):
            removal(daemon.runtime)

        monkeypatch.setattr(launches, "_spawn", spawn_and_reject)
        monkeypatch.setattr(launching, "discard", discard)
        session = Session(Spec("id", "a", "claude", "/", (), 0.0), Terminal(""), Facts("", 0.0), 0.0)
        async with Daemon(tmp_path) as daemon:
            await launches.launch(daemon.ctx, session, launching.LaunchRequest(("claude",), (), {}))

    with pytest.raises(RoostError) as raised:
        asyncio.run(scenario())
    assert (raised.value.code, len(spawned)) == (code, 1)
