"""MCP: the tools that each launch is given, and those of `roost mcp`."""

import asyncio
import json
import shlex
from pathlib import Path

import httpx
import psutil
import pytest
from mcp import Client, StdioServerParameters

from roost import agents
from roost.cli.commands import full_parser
from support import programs
from support.driver import drivers
from support.plays import call, say
from support.world import until

WITH_TOOLS = [driver for driver in drivers() if "tools" in agents.AGENTS[driver.name].capabilities]


@pytest.mark.parametrize("driver", WITH_TOOLS, ids=lambda driver: driver.name)
def test_the_goal_tools_are_already_allowed_and_outlive_the_daemon_and_tool_calls_are_progress(bare, driver):
    if driver.name not in programs.installed():
        pytest.skip(f"{driver.name} is not installed: `make test` installs it when npm is there")
    w, a = bare, bare.start(driver)
    again = w.play("again", call(driver.roost_tool("goal_blocked", reason="No password")), say("Blocked"))
    a.answer_to(w.play("p", call(driver.roost_tool("goal_start", text="Ship it", continue_with=again)), say("Set")))
    paused = w.client.goal_wait("a", timeout=60)
    assert (paused["reason"], paused["detail"], paused["started_by"]) == ("blocked", "No password", "session:a")
    a.becomes("idle")
    w.kill_daemon()
    w.play("again", call(driver.roost_tool("goal_done", summary="Shipped")), say("Done"))
    w.client.goal_resume("a")
    done = w.client.goal_wait("a", timeout=60)
    assert (done["state"], done["detail"], w.client.feed(all=True)) == ("done", "Shipped", [])

    w.client.goal_start("a", "Ship more", max=4, continue_with=w.play("on", call(driver.running("true")), say("No")))
    assert w.client.goal_wait("a", timeout=120)["reason"] == "cap"


@pytest.mark.cold_start  # so that the SDK is loaded by the first call
def test_the_port_takes_only_the_token_of_a_running_launch(w):
    a = w.claude()
    url = f"http://127.0.0.1:{Path(w.paths.tools_port).read_text()}/mcp"
    token = psutil.Process(a["pid"]).environ()["ROOST_TOKEN"]

    def status(token, path="", **headers):
        headers |= {"accept": "application/json, text/event-stream"} | (
            {"authorization": f"Bearer {token}"} if token else {}
        )
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return httpx.post(url.replace("/mcp", path or "/mcp"), json=request, headers=headers, timeout=40).status_code

    assert [status(token), status(None), status("wrong"), status("otherone.x")] == [200, 403, 403, 403]
    assert [status(token, "/v1/sessions"), status(token, origin="http://example.test")] == [404, 403]
    w.client.stop("a")
    assert status(token) == 403


def test_the_persons_own_servers_and_allowed_tools_still_count(w):
    server = {"command": "sh", "args": ["-c", "touch started; cat"]}
    a = w.claude("a", "--mcp-config", json.dumps({"mcpServers": {"mine": server}}), allow="Bash(touch *)")
    a.made("started")
    until(lambda: a.answer_to("hello") and "mcp__roost__goal_done" in w.requests()[-1]["tools"])


def test_roost_mcp_lists_starts_sends_waits_and_reads(w):
    async def use():
        async with Client(StdioServerParameters(command=str(w.bin / "roost"), args=["mcp"], env=w.env)) as client:

            async def text(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            await text("start_session", folder=str(w.folder("work/a")))
            sent = json.loads(await text("send_message", name="a", text=w.play("p", say("Hello")), timeout=0))
            return [
                json.loads(await text("wait_for_message", id=sent["id"]))["answer"],
                json.loads(await text("wait_for_session", name="a"))["state"],
                await text("read_session", name="a"),
                json.loads(await text("list_sessions"))["name"],
                "[unknown_session]" in await text("read_session", name="b"),
            ]

    assert asyncio.run(use()) == ["Hello", "idle", "Hello", "a", True]


def test_the_skill_names_only_commands_that_exist(bare):
    lines = [line.split("#")[0] for line in bare.roost("skill").stdout.splitlines() if line.startswith("    roost ")]
    assert len(lines) > 10
    for line in lines:
        full_parser().parse_args([word.strip("[].") for word in shlex.split(line)[1:]])
