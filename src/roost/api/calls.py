"""What every route is given."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from roost import views
from roost.core.authority import Caller
from roost.errors import RoostError
from roost.operations.context import Context, identify
from roost.operations.process_args import check_environment

YEAR = 365 * 86400
# Each wrong value gets an error of its own, and millions of those take gigabytes.
MOST_VALUES = 20_000
# Set on a request's scope by the web board's gate, which lets only the owner through.
FROM_THE_WEB = "roost.from_the_web"
# Set on every request's scope by its listener, for `Context.begin_wait`.
BEGIN_WAIT = "roost.begin_wait"
_VIA = {"roost-cli": "cli", "roost-host": "host"}


def new_router(tag: str, prefix: str = "") -> APIRouter:
    """Its routes are complete. `include_router` would build each again, which stalls the daemon for 0.3 s in all."""
    return APIRouter(
        prefix=f"/v1{prefix}",
        tags=[tag],
        responses={"4XX": {"model": views.Failure}},
        generate_unique_id_function=lambda route: route.name,
    )


async def _context(request: Request) -> Context:
    async def disconnected() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    runtime, begin_wait = request.app.state.runtime, request.scope[BEGIN_WAIT]
    if request.scope.get(FROM_THE_WEB):
        return Context(runtime, Caller(via="web"), disconnected, begin_wait)
    token = request.headers.get("authorization", "").removeprefix("Bearer ") or None
    via = _VIA.get(request.headers.get("user-agent", ""), "api")
    return Context(runtime, identify(runtime, token, via), disconnected, begin_wait)


Call = Annotated[Context, Depends(_context)]
Key = Annotated[str | None, Field(min_length=1, max_length=200, description="A retry with it is the same request.")]
Timeout = Annotated[float | None, Field(ge=0, le=YEAR, description="Seconds. Without one, the wait has no end.")]


def _values_in(body: object) -> list[object]:
    """At every depth, keys included."""
    values = [body]
    for value in values:
        if isinstance(value, list | dict):
            if len(values) + len(value) > MOST_VALUES:
                raise RoostError("request_too_large", f"the request holds over {MOST_VALUES:,} values")
            values.extend([*value, *value.values()] if isinstance(value, dict) else value)
    return values


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _is_small_and_storable(cls, body: object) -> object:
        """JSON can carry half of a surrogate pair, which neither the store nor an answer can."""
        _values_in(body)  # which counts those of `env` too
        rest = {key: value for key, value in body.items() if key != "env"} if isinstance(body, dict) else body
        try:
            "".join(value for value in _values_in(rest) if isinstance(value, str)).encode()
        except UnicodeEncodeError:
            raise RoostError("bad_text", "the request holds text that is not valid UTF-8") from None
        return body

    @field_validator("env", check_fields=False)
    @classmethod
    def _can_be_given_to_a_process(cls, env: dict[str, str] | None) -> dict[str, str] | None:
        check_environment(env or {})
        return env


class Wait(Body):
    timeout: Timeout = None
