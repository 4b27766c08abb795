"""What every route is given."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from roost.operations.context import Context, identify

YEAR = 365 * 86400


async def _context(request: Request) -> Context:
    async def disconnected() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    runtime = request.app.state.runtime
    token = request.headers.get("authorization", "").removeprefix("Bearer ") or None
    via = "cli" if request.headers.get("user-agent") == "roost-cli" else "api"
    return Context(runtime, identify(runtime, token, via), disconnected)


Call = Annotated[Context, Depends(_context)]
Timeout = Annotated[float | None, Field(ge=0, le=YEAR, description="Seconds. Without one, the wait has no end.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")
