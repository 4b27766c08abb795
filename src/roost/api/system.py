from fastapi import APIRouter
from pydantic import Field

from roost import views
from roost.api.calls import Body, Call
from roost.operations import diagnostics

router = APIRouter(tags=["system"])


class Checkup(Body):
    env: dict[str, str] | None = Field(None, description="The environment to check. By default, the daemon's.")


@router.get("/daemon")
async def show_daemon(call: Call) -> views.Daemon:
    return diagnostics.daemon(call)


@router.post("/daemon/stop")
async def stop_daemon(call: Call) -> views.Daemon:
    """Stop the daemon. The agents run on."""
    return diagnostics.stop_daemon(call)


@router.post("/doctor")
async def doctor(call: Call, body: Checkup) -> list[views.Check]:
    return await diagnostics.doctor(call, body.env)


@router.post("/alerts/test")
async def test_alerts(call: Call) -> list[views.Check]:
    return await diagnostics.test_alerts(call)
