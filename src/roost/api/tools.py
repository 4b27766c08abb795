"""Serves the features' MCP tools to agents. A call acts as the agent's session, with the rights of its commands."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from mcp.server import MCPServer
from mcp.server.mcpserver import Context as Request
from mcp.server.mcpserver.exceptions import ToolError
from starlette.requests import HTTPConnection

from roost.api.calls import BEGIN_WAIT
from roost.errors import RoostError
from roost.operations.context import Context, Plugin, Runtime, identify_session
from roost.version import VERSION

Tool = Callable[..., Awaitable[object]]
_INSTRUCTIONS = (
    "roost supervises this session. Use the goal tools when you have a goal or are asked to keep going until something"
    " is done, and the team tools only once roost has told you your role in a team. A `task` is its id, or its worker's"
    " name. A `key` makes a retry the same change."
)


def server(runtime: Runtime, plugins: Sequence[Plugin]) -> MCPServer:
    served = MCPServer("roost", instructions=_INSTRUCTIONS, version=VERSION, log_level=None, subscriptions=False)
    for tool in (tool for plugin in plugins for tool in plugin.tools):
        served.add_tool(_as_session(tool, runtime), structured_output=False)
    return served


def _as_session(tool: Tool, runtime: Runtime) -> Tool:
    """Adapt a tool that takes our `Context` to the SDK, which passes its own.

    The context never reports a disconnect, since the SDK itself cancels a call whose client has gone.
    """

    @functools.wraps(tool)
    async def called(ctx: Request[Any, Any], **arguments: object) -> object:
        try:
            caller = identify_session(runtime, (ctx.headers or {}).get("authorization"))
            begin_wait = cast(HTTPConnection, ctx.request_context.request).scope[BEGIN_WAIT]
            return await tool(Context(runtime, caller, asyncio.Event().wait, begin_wait), **arguments)
        except RoostError as error:
            raise ToolError(error.words) from None

    signature = inspect.signature(tool)
    own, *rest = signature.parameters.values()
    called.__signature__ = signature.replace(parameters=[own.replace(annotation=Request), *rest])  # type: ignore[attr-defined]
    called.__annotations__ = tool.__annotations__ | {"ctx": Request}
    return called
