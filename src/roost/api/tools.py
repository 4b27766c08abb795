"""The MCP tools that each launch is given. They act as its session, with the same rights as its commands."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, cast

from mcp.server import MCPServer
from mcp.server.mcpserver import Context as Request
from mcp.server.mcpserver.exceptions import ToolError
from starlette.requests import HTTPConnection

from roost.api.calls import BEGIN_WAIT
from roost.core.conditions import Condition
from roost.errors import RoostError
from roost.operations import goals, tasks
from roost.operations.context import Context, Runtime, identify_session
from roost.operations.teams import OWN
from roost.version import VERSION

Tool = Callable[..., Awaitable[object]]
_INSTRUCTIONS = (
    "roost supervises this session. Use the goal tools when you have a goal or are asked to keep going until something"
    " is done, and the team tools only once roost has told you your role in a team. A `task` is its id, or its worker's"
    " name. A `key` makes a retry the same change."
)


async def goal_start(
    ctx: Context, text: str, check: str | None = None, until_ready: bool = False, continue_with: str | None = None
) -> object:
    """Be prompted again after each turn until this is done. `check` is a shell command that the person must allow."""
    return await goals.start(ctx, ctx.caller.name, text, Condition(check, until_ready), continue_with=continue_with)


async def goal_done(ctx: Context, summary: str | None = None) -> object:
    """End your goal as done. One with a check or a pull request is ended by those instead."""
    return goals.done(ctx, ctx.caller.name, summary)


async def goal_blocked(ctx: Context, reason: str) -> object:
    """Pause your goal, and tell the person what you need."""
    return goals.blocked(ctx, ctx.caller.name, reason)


async def team_send(
    ctx: Context, worker: str, text: str, check: str | None = None, until_ready: bool = False, key: str | None = None
) -> object:
    """As coordinator, give a worker a task. With `check` or `until_ready`, releasing it needs that evidence."""
    return await tasks.send(ctx, worker, text, Condition(check, until_ready), key)


async def team_wait(ctx: Context, task_ids: list[str] | None = None, timeout: float = 600) -> object:
    """As coordinator, wait for these tasks' reports, or for any news."""
    return await tasks.wait(ctx, OWN, task_ids or [], timeout)


async def team_inbox(ctx: Context) -> object:
    """As coordinator, read the unread reports, failures and replies."""
    return tasks.inbox(ctx, OWN)


async def team_message(
    ctx: Context, task: str, text: str, generation: int | None = None, key: str | None = None
) -> object:
    """As coordinator, follow up on an active task. Its report so far no longer counts."""
    return tasks.message(ctx, task, text, generation, key)


async def team_continue(
    ctx: Context, task: str, text: str, check: str | None = None, until_ready: bool = False, key: str | None = None
) -> object:
    """As coordinator, start a task that is linked to a finished one."""
    return await tasks.continue_(ctx, task, text, Condition(check, until_ready), key)


async def team_cancel(ctx: Context, task: str, generation: int | None = None, key: str | None = None) -> object:
    """As coordinator, end a task and interrupt its worker."""
    return await tasks.cancel(ctx, task, generation, key)


async def team_release(ctx: Context, task: str, generation: int | None = None, key: str | None = None) -> object:
    """As coordinator, accept a report, which frees its worker."""
    return await tasks.release(ctx, task, generation, key)


async def team_reply(ctx: Context, text: str, generation: int | None = None, key: str | None = None) -> object:
    """As worker, tell the coordinator something before your report."""
    return tasks.reply(ctx, OWN, text, generation, key)


async def team_checkpoint(
    ctx: Context, unfinished: list[str], generation: int | None = None, key: str | None = None
) -> object:
    """As worker, list what is still unfinished. Your task is not released until the list is empty."""
    return tasks.checkpoint(ctx, OWN, unfinished, generation, key)


_GOAL_TOOLS = (goal_start, goal_done, goal_blocked)
_COORDINATOR_TOOLS = (team_send, team_wait, team_inbox, team_message, team_continue, team_cancel, team_release)


def server(runtime: Runtime) -> MCPServer:
    served = MCPServer("roost", instructions=_INSTRUCTIONS, version=VERSION, log_level=None, subscriptions=False)
    for tool in (*_GOAL_TOOLS, *_COORDINATOR_TOOLS, team_reply, team_checkpoint):
        served.add_tool(_as_session(tool, runtime), structured_output=False)
    return served


def _as_session(tool: Tool, runtime: Runtime) -> Tool:
    """The SDK gives a tool the request, and an operation needs its caller. It cancels a call whose client has gone."""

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
