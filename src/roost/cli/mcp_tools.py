"""The tools that `roost mcp` serves to the user's own MCP clients. There is deliberately no tool to answer an ask."""

import functools
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from roost import Client, RoostError, __version__, views
from roost.cli.messages import message_after_timeout


def list_sessions() -> list[views.Session]:
    """List the coding agents, the most urgent first. `move` says whose move it is."""
    return Client().ls()


def start_session(
    folder: str, name: str | None = None, agent: str | None = None, prompt: str | None = None, trust: bool = False
) -> views.Session:
    """Start a coding agent in a folder. `trust` accepts its dialog about that folder."""
    return Client().new(folder, name=name, agent=agent, prompt=prompt, trust=trust)


def send_message(
    name: str,
    text: str,
    wait: bool = True,
    timeout: float = 50,
    key: str | None = None,
    steer: bool = False,
    interrupt: bool = False,
) -> views.Message:
    """Send a prompt, and wait for its answer. If `outcome` is null, call wait_for_message to keep waiting.

    By default it waits for the running turn to end. `steer` joins that turn, and `interrupt` ends it first.
    """
    message = Client().send(name, text, key=key, steer=steer, interrupt=interrupt)
    return wait_for_message(message["id"], timeout=timeout) if wait else message


def wait_for_message(id: str, settled: bool = False, timeout: float = 50) -> views.Message:
    """Wait until a message's turn is over or needs a person. With `settled`, also for its background work."""
    try:
        return Client().wait_message(id, settled=settled, timeout=timeout)
    except RoostError as error:
        if error.code != "timeout":
            raise
    return message_after_timeout(Client(), id)


def wait_for_session(name: str, timeout: float = 50) -> views.Session:
    """Wait until an agent is idle, needs input, has failed or has exited."""
    return Client().wait(name, timeout=timeout)[0]


def read_session(name: str, screen: bool = False) -> str:
    """Return an agent's last answer, or its screen."""
    return Client().read(name, screen=screen) or ""


def server() -> MCPServer:
    served = MCPServer("roost", version=__version__, log_level="WARNING")
    for tool in (list_sessions, start_session, send_message, wait_for_message, wait_for_session, read_session):
        served.add_tool(_with_tool_errors(tool), structured_output=False)
    return served


def _with_tool_errors(tool: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(tool)
    def called(**arguments: Any) -> object:
        try:
            return tool(**arguments)
        except RoostError as error:
            raise ToolError(error.words) from None

    return called
