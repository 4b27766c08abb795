"""MCP: the tools that each launch is given, and those of `roost mcp`."""

import asyncio
import json
import shlex
from pathlib import Path

import httpx
import psutil
import pytest
from mcp import Client, StdioServerParameters

from roost.cli.commands import full_parser
from support.model_steps import say
from support.world import until


@pytest.mark.cold_start  # so that the SDK is loaded by the first call
def test_the_port_takes_only_the_token_of_a_running_launch(world):
    a = world.claude()
    url = f"http://127.0.0.1:{Path(world.paths.tools_port).read_text()}/mcp"
    token = psutil.Process(a["pid"]).environ()["ROOST_TOKEN"]

    def status(token, path="", **headers):
        headers |= {"accept": "application/json, text/event-stream"} | (
            {"authorization": f"Bearer {token}"} if token else {}
        )
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return httpx.post(url.replace("/mcp", path or "/mcp"), json=request, headers=headers, timeout=40).status_code

    assert [status(token), status(None), status("wrong"), status("otherone.x")] == [200, 403, 403, 403]
    assert [status(token, "/v1/sessions"), status(token, origin="http://example.test")] == [404, 403]
    world.client.stop("a")
    assert status(token) == 403


@pytest.mark.real_cli("claude")
def test_the_persons_own_servers_and_allowed_tools_still_count(world):
    server = {"command": "sh", "args": ["-c", "touch started; cat"]}
    a = world.claude("a", "--mcp-config", json.dumps({"mcpServers": {"mine": server}}), allow="Bash(touch *)")
    a.made("started")
    until(lambda: a.answer_to("hello") and "mcp__roost__goal_done" in world.requests()[-1]["tools"])


def test_roost_mcp_lists_starts_sends_waits_and_reads(world):
    async def use():
        async with Client(
            StdioServerParameters(command=str(world.bin / "roost"), args=["mcp"], env=world.env)
        ) as client:

            async def text(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            await text("start_session", folder=str(world.folder("work/a")))
            sent = json.loads(await text("send_message", name="a", text=world.play("p", say("Hello")), timeout=0))
            return [
                json.loads(await text("wait_for_message", id=sent["id"]))["answer"],
                json.loads(await text("wait_for_session", name="a"))["state"],
                await text("read_session", name="a"),
                json.loads(await text("list_sessions"))["name"],
                "[unknown_session]" in await text("read_session", name="b"),
            ]

    assert asyncio.run(use()) == ["Hello", "idle", "Hello", "a", True]


def test_the_skill_names_only_commands_that_exist(world):
    lines = [line.split("#")[0] for line in world.roost("skill").stdout.splitlines() if line.startswith("    roost ")]
    assert len(lines) > 10
    for line in lines:
        full_parser().parse_args([word.strip("[].") for word in shlex.split(line)[1:]])
