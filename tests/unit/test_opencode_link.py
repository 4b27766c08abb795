import asyncio

import pytest

from roost.agents.opencode import link, snapshot_diff
from roost.agents.opencode.api_client import ApiClient
from roost.agents.opencode.arguments import PASSWORD_FILE
from roost.core.signals import Evidence, Source
from support.in_process import running


@pytest.fixture
def asked():
    return asyncio.Queue()


@pytest.fixture
def follower(tmp_path, monkeypatch, asked):
    """Its server's event stream hangs, as it does when asked for while opencode is still starting."""

    class Starting(ApiClient):
        async def events(self):
            yield await asyncio.Future()

        async def table(self, route):
            if route != "/path":
                asked.put_nowait(route)
            return {}

        async def tables(self, route):
            return []

    (tmp_path / PASSWORD_FILE).write_text("secret")
    limits = {
        "UNRECOGNISED_SCREEN_TIMEOUT": 0,
        "FIRST_CAPTURE_TIMEOUT": 0,
        "FAST_POLL": 0,
        "SLOW_POLL": 3600,
        "BLANK_SCREEN_TIMEOUT": 3600,
    }
    for name, value in (limits | {"ApiClient": Starting}).items():
        monkeypatch.setattr(link, name, value)
    return link.ServerLink({"files": str(tmp_path), "port": 0, "mode": None, "conversation": None})


def show(follower, text):
    follower.on_screen(Evidence(0, Source.SCREEN, {"text": text}), "")


def test_it_is_asked_again_and_again_while_its_event_stream_hangs(follower, asked):
    async def follow():
        show(follower, "a screen that roost does not know")
        async with running(follower.run(lambda heard: None)), asyncio.timeout(40):
            return [await asked.get() for _ in range(3)]

    assert asyncio.run(follow()) == ["/session/status"] * 3


def test_a_long_snapshot_is_emitted_in_batches_with_other_tasks_run_between(follower, monkeypatch):
    async def messages(session, since):
        infos = ({"id": f"m{n}", "role": "user", "time": {"created": (since + n + 1) * 1000}} for n in range(5))
        return [{"info": info, "parts": [{"type": "text", "text": "hello"}]} for info in infos]

    async def follow():
        log, done = [], asyncio.Event()

        def emit(evidence):
            log.append((sum(piece.data["record"] == "prompt" for piece in evidence), follower.has_backlog))
            asyncio.get_running_loop().call_soon(lambda: log.append("another task") if len(log) < 5 else done.set())

        show(follower, "anything")
        async with running(follower.run(emit)):
            await done.wait()
        return log[:5]

    monkeypatch.setattr(snapshot_diff, "BATCH_MESSAGES", 2)
    monkeypatch.setattr(follower._api, "messages", messages)
    follower._differ.follow("a")
    assert asyncio.run(follow()) == [(2, True), "another task", (2, True), "another task", (1, False)]


def test_it_is_not_asked_while_its_screen_is_blank(follower, asked):
    async def follow():
        show(follower, "\x1b[48;5;0m   \n\n")
        async with running(follower.run(lambda heard: None)), asyncio.timeout(40):
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.3):
                    await asked.get()
            show(follower, "anything")
            return await asked.get()

    assert asyncio.run(follow()) == "/session/status"
