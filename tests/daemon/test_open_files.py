"""A daemon that may open 256 files, and more callers than that."""

import asyncio
import contextlib
import errno
import json
import re
import select
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from starlette.responses import PlainTextResponse
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from roost.api.listener import Listener
from support.model_steps import bash, call, say
from support.world import PATIENCE, until

CALLERS = 260
WAIT = ("POST /v1/wait", {"names": ["a"], "until": ["exited"]})


@pytest.fixture
def world(world):
    subprocess.run("ulimit -n 256; exec roost daemon start", shell=True, env=world.env, check=True)
    world.a = world.claude()
    with contextlib.ExitStack() as world.links:
        yield world
    assert "open files" not in Path(world.paths.log).read_text()


def opened(world, address, line=None, body=None, token=""):
    link = world.links.enter_context(socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET))
    link.connect(address)
    link.settimeout(PATIENCE)
    if line:
        text = json.dumps(body)
        head = [f"{line} HTTP/1.0", f"Host: 127.0.0.1:{address[-1]}" if token else "Host: roost"]
        head += [f"Authorization: Bearer {token}"] if token else []
        head += ["Accept: application/json, text/event-stream", "Content-Type: application/json"]
        head += [f"Content-Length: {len(text)}"]
        link.sendall("\r\n".join([*head, "", text]).encode())
    return link


def refusals(links, expected):
    """What was said on each link that has been closed, once there are that many."""
    said, closed = dict.fromkeys(links, b""), []

    def are_closed():
        for link in select.select([link for link in links if link not in closed], [], [], 0)[0]:
            said[link] += (chunk := link.recv(65536))
            closed.extend([] if chunk else [link])
        return len(closed) >= expected

    until(are_closed, lambda: f"{expected} refusals, but {len(closed)}")
    return [said[link].decode() for link in closed]


def assert_short_commands_work(world):
    message = world.a.send(world.play("p", call(bash("touch made")), say("Done")))
    world.roost("answer", world.a.ask()["id"], "allow")
    until(lambda: world.client.message(message["id"])["answer"] == "Done")
    assert [session["state"] for session in world.json("wait", "a", "--timeout", "0")] == ["idle"]


def test_excess_waits_and_streams_are_refused_and_all_else_goes_on(world):
    requests = [WAIT, ("GET /v1/events?follow=true", None), ("GET /v1/updates", None), WAIT]
    links = [opened(world, world.paths.api_socket, *requests[n % 4]) for n in range(CALLERS)]
    said = refusals(links, CALLERS - 96)
    assert [each for each in said if not re.match("HTTP/1.1 429 .*too_many_waits", each, re.S)] == []
    error = world.refusal("wait", "a", "--until", "exited")
    assert error["message"] == "96 waits and streams are open, the most that 256 files allow"
    assert_short_commands_work(world)
    hint = world.refusal("send", "a", "hello", "--wait")["hint"]
    assert f"wait --message {world.client.outbox('a', all=True)[-1]['id']}" in hint

    links[0].close()
    until(lambda: world.roost("wait", "a", status=None).returncode == 0, "a wait that has ended makes room")
    world.roost("daemon", "stop")


def test_connections_that_ask_nothing_do_not_keep_commands_out(world):
    for _ in range(CALLERS):
        opened(world, world.paths.api_socket)
    assert [session["name"] for session in world.json("ls")] == ["a"]


def test_a_listener_that_can_open_no_file_says_so_once_and_then_carries_on(caplog):
    class Starved(socket.socket):
        failures = 3

        def accept(self):
            if self.failures:
                self.failures -= 1
                raise OSError(errno.EMFILE, "Too many open files")
            return super().accept()

    async def scenario():
        listener, listening = Listener(PlainTextResponse("served")), Starved()
        listening.bind(("127.0.0.1", 0))
        await listener.open(listening)
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as client:
            reply = await client.get(f"http://127.0.0.1:{listening.getsockname()[1]}")
        await listener.close()
        return reply.text

    assert (asyncio.run(scenario()), caplog.text.count("Too many open files")) == ("served", 1)


def test_the_web_port_has_a_share_of_its_own(world):
    web = world.client.web()
    address = ("127.0.0.1", urlsplit(web["url"]).port)
    links = [opened(world, address, *WAIT, web["token"]) for _ in range(CALLERS)]
    assert all("too_many_waits" in each for each in refusals(links, CALLERS - 12))
    headers = {"authorization": f"Bearer {web['token']}"}
    with (
        connect(f"ws://127.0.0.1:{address[1]}/board/overview", additional_headers=headers, proxy=None) as page,
        pytest.raises(ConnectionClosed, match="12 waits and streams"),
    ):
        page.recv()
    assert '"name":"a"' in refusals([opened(world, address, "GET /v1/sessions", token=web["token"])], 1)[0]
    assert_short_commands_work(world)


def test_the_tools_port_has_a_share_of_its_own(world):
    world.claude("worker", trusted=False)
    world.client.team_create("crew", "a", ["worker"], auto=False)
    world.client.team_send("worker", "Never taken")
    address = ("127.0.0.1", int(Path(world.paths.tools_port).read_text()))
    token = psutil.Process(world.a["pid"]).environ()["ROOST_TOKEN"]

    def called(tool):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": {}}}
        return opened(world, address, "POST /mcp", body, token)

    said = refusals([called("team_wait") for _ in range(40)], 40 - 12)
    assert [each for each in said if "too_many_waits" not in each] == []
    assert '"isError":false' in refusals([called("team_inbox")], 1)[0]
    for _ in range(CALLERS):
        opened(world, address)
    assert world.json("wait", "a")[0]["state"] == "idle"
