from fastapi import Request
from pydantic import Field

from roost import views
from roost.api.calls import Body, Call, new_router
from roost.operations import web

router = new_router("web")


class TurnWebOn(Body):
    new_token: bool = Field(False, description="Revoke the token, and cut off whoever uses it.")


@router.post("/web")
async def turn_web_on(call: Call, request: Request, body: TurnWebOn) -> views.Web:
    """Serve the web board and this API on a TCP port, until it is turned off. Not allowed through that port."""
    return await web.turn_on(call, request.app.state.board, new_token=body.new_token)


@router.delete("/web")
async def turn_web_off(call: Call, request: Request) -> views.Web:
    """Close the TCP port. Not allowed through that port."""
    return await web.turn_off(call, request.app.state.board)
