"""Lets a newer roost replace this daemon. It is middleware, since a newer caller may ask for a route that we lack.

A caller that could start a daemon sends its version with each request. An outdated daemon refuses the request without
acting on it, and the caller then asks the daemon to retire. Every release must keep to this, as caller and as daemon.
"""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from roost import waiting
from roost.api.calls import FROM_THE_WEB
from roost.errors import RoostError
from roost.operations import daemon_control
from roost.operations.context import Runtime
from roost.version import VERSION

# Requests in progress get this long to finish. It is enough for a launch, but one that waits for the user is cut off.
FINISH_TIMEOUT = 20.0


class VersionHandover:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app, self._runtime = app, runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caller_version = None if scope.get(FROM_THE_WEB) else Headers(scope=scope).get("roost-version")
        if caller_version and (scope["method"], scope["path"]) == ("POST", "/v1/daemon/retire"):
            return await JSONResponse({"retiring": await self._retire(caller_version)})(scope, receive, send)
        if caller_version and daemon_control.is_outdated(self._runtime, caller_version):
            error = RoostError("daemon_outdated", f"the daemon is roost {VERSION}", "Run `roost daemon stop`.")
            return await JSONResponse(error.as_json(), error.status)(scope, receive, send)
        if scope["method"] == "GET" or scope["path"].endswith("/wait"):
            return await self._app(scope, receive, send)
        with self._runtime.in_flight:
            return await self._app(scope, receive, send)

    async def _retire(self, caller_version: str) -> bool:
        if not daemon_control.is_outdated(self._runtime, caller_version):
            return False
        await waiting.at_most(FINISH_TIMEOUT, self._runtime.in_flight.finished())
        self._runtime.stopping.set()
        return True
