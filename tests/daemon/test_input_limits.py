"""The MCP tools refuse the input that the HTTP API refuses."""

import json
import math
from pathlib import Path

import httpx
import psutil

HALF_A_PAIR = "\ud83d"
GOAL, TASK = "/sessions/a/goal", "/tasks/b"
# The tool with its arguments, the route with its body, and the error code of both.
CASES = [
    ("team_wait", {}, "/teams/crew/wait", {"timeout": -1}, "bad_request"),
    ("team_wait", {}, "/teams/crew/wait", {"timeout": 1e300}, "bad_request"),
    ("team_wait", {}, "/teams/crew/wait", {"timeout": math.nan}, "bad_request"),
    ("team_wait", {"task_ids": ["b"] * 1001}, "/teams/crew/wait", {"tasks": ["b"] * 1001}, "bad_request"),
    ("team_send", {}, "/tasks", {"worker": "b", "text": "Do it", "key": "k" * 201}, "bad_request"),
    ("team_send", {}, "/tasks", {"worker": "b", "text": "Do it", "key": ""}, "bad_request"),
    ("team_cancel", {"task": "b"}, f"{TASK}/cancel", {"key": "k" * 201}, "bad_request"),
    ("team_checkpoint", {}, f"{TASK}/checkpoint", {"unfinished": ["x"] * 20_000}, "request_too_large"),
    ("team_checkpoint", {}, f"{TASK}/checkpoint", {"unfinished": [HALF_A_PAIR]}, "bad_text"),
    ("goal_blocked", {}, f"{GOAL}/blocked", {"reason": HALF_A_PAIR}, "bad_text"),
]


def test_the_tools_refuse_what_the_routes_refuse(world):
    a, _ = world.claude("a"), world.claude("b")
    world.client.team_create("crew", "a", ["b"])
    headers = {
        "authorization": f"Bearer {psutil.Process(a['pid']).environ()['ROOST_TOKEN']}",
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
    }
    tools_url = f"http://127.0.0.1:{Path(world.paths.tools_port).read_text()}/mcp"
    transport = httpx.HTTPTransport(uds=world.paths.api_socket)
    with httpx.Client(transport=transport, base_url="http://roost/v1", headers=headers) as api:
        for tool, more, route, body, code in CASES:
            assert api.post(route, content=json.dumps(body)).json()["error"]["code"] == code, route
            arguments = {name: value for name, value in body.items() if name != "tasks"} | more
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
            reply = httpx.post(tools_url, content=json.dumps(call), headers=headers, timeout=60).text
            # The SDK's own JSON parser already refuses half of a surrogate pair.
            assert ("Parse error" if code == "bad_text" else f"[{code}]") in reply, tool
