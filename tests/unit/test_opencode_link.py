import asyncio

from roost.agents.opencode import link
from roost.agents.opencode.arguments import PASSWORD_FILE
from roost.agents.opencode.server import Server
from support.in_process import running


def test_it_is_asked_again_and_again_while_its_event_stream_hangs(tmp_path, monkeypatch):
    """As it does when the stream was asked for while opencode was still starting."""
    asked = asyncio.Queue()

    class Starting(Server):
        async def events(self):
            yield await asyncio.Future()

        async def table(self, route):
            asked.put_nowait(route)
            return {}

        async def tables(self, route):
            return []

    async def follow():
        async with running(link.Follower(memory).run(lambda heard: None)), asyncio.timeout(40):
            return [await asked.get() for _ in range(3)]

    (tmp_path / PASSWORD_FILE).write_text("secret")
    memory = {"files": str(tmp_path), "port": 0, "mode": None, "conversation": None}
    changes = {"Server": Starting, "DRAWN_WITHIN": 0, "FIRST_LOOK_WITHIN": 0, "UNSURE_GAP": 0, "LONGEST_GAP": 3600}
    for name, value in changes.items():
        monkeypatch.setattr(link, name, value)
    assert asyncio.run(follow()) == ["/session/status"] * 3
