"""Registers teams with the daemon, and defines the MCP tools of coordinators and workers."""

from roost.daemon.plugin import Plugin
from roost.features.checks.conditions import Condition
from roost.features.teams import routes, serializers, task_operations
from roost.features.teams.feature import TEAMS
from roost.features.teams.team_operations import OWN
from roost.operations.context import Context


async def team_send(
    ctx: Context, worker: str, text: str, check: str | None = None, until_ready: bool = False, key: str | None = None
) -> object:
    """As coordinator, give a worker a task. With `check` or `until_ready`, releasing it needs that evidence."""
    return await task_operations.send(ctx, worker, text, Condition(check, until_ready), key)


async def team_wait(ctx: Context, task_ids: list[str] | None = None, timeout: float = 600) -> object:
    """As coordinator, wait for these tasks' reports, or for any news."""
    return await task_operations.wait(ctx, OWN, task_ids or [], timeout)


async def team_inbox(ctx: Context) -> object:
    """As coordinator, read the unread reports, failures and replies."""
    return task_operations.inbox(ctx, OWN)


async def team_message(
    ctx: Context, task: str, text: str, generation: int | None = None, key: str | None = None
) -> object:
    """As coordinator, follow up on an active task. Its report so far no longer counts."""
    return task_operations.message(ctx, task, text, generation, key)


async def team_continue(
    ctx: Context, task: str, text: str, check: str | None = None, until_ready: bool = False, key: str | None = None
) -> object:
    """As coordinator, start a task that is linked to a finished one."""
    return await task_operations.continue_(ctx, task, text, Condition(check, until_ready), key)


async def team_cancel(ctx: Context, task: str, generation: int | None = None, key: str | None = None) -> object:
    """As coordinator, end a task and interrupt its worker."""
    return await task_operations.cancel(ctx, task, generation, key)


async def team_release(ctx: Context, task: str, generation: int | None = None, key: str | None = None) -> object:
    """As coordinator, accept a report, which frees its worker."""
    return await task_operations.release(ctx, task, generation, key)


async def team_reply(ctx: Context, text: str, generation: int | None = None, key: str | None = None) -> object:
    """As worker, tell the coordinator something before your report."""
    return task_operations.reply(ctx, OWN, text, generation, key)


async def team_checkpoint(
    ctx: Context, unfinished: list[str], generation: int | None = None, key: str | None = None
) -> object:
    """As worker, list what is still unfinished. Your task is not released until the list is empty."""
    return task_operations.checkpoint(ctx, OWN, unfinished, generation, key)


_COORDINATOR_TOOLS = (team_send, team_wait, team_inbox, team_message, team_continue, team_cancel, team_release)
_TOOLS = (*_COORDINATOR_TOOLS, team_reply, team_checkpoint)

PLUGIN = Plugin(features=[TEAMS], router=routes.router, tools=_TOOLS, session_json=serializers.of_session)
