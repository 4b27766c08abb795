from fastapi import Request
from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import catalogue, diagnostics, hosts, slack

router = new_router("system")


class CallerEnvironment(Body):
    env: dict[str, str] | None = Field(None, description="The environment to check. By default, the daemon's.")


class ScreenSample(Body):
    screen: catalogue.ScreenText = ""
    title: catalogue.Title = None


@router.get("/daemon")
async def show_daemon(call: Call) -> views.Daemon:
    """The daemon's process, version and home."""
    return diagnostics.daemon(call)


@router.post("/daemon/stop")
async def stop_daemon(call: Call) -> views.Daemon:
    """Stop the daemon. The agents keep running."""
    return diagnostics.stop_daemon(call)


@router.post("/doctor")
async def doctor(call: Call, request: Request, body: CallerEnvironment) -> list[views.Check]:
    """Check the settings, the database, programs, running sessions and outside services."""
    own = await diagnostics.doctor(call, body.env)
    return [*own, *await slack.problems(call, request.app.state.slack, body.env), *hosts.checks(call, body.env)]


@router.post("/agents")
async def list_agents(call: Call, body: CallerEnvironment) -> list[views.Agent]:
    """The agents that roost knows, whether each is installed, and what it can do."""
    return await catalogue.list_all(call, body.env)


@router.post("/agents/{name}/try")
async def try_rules(call: Call, name: str, body: ScreenSample) -> views.Verdict:
    """The state that an agent's rules read from a captured screen and a title."""
    return catalogue.try_rules(call, name, body.screen, body.title)
