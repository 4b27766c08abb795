"""The page's files, which hold no data, and logging in."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from roost.web.keys import Keys

STATIC = Path(__file__).with_name("static")
# The longest that browsers allow.
COOKIE_LIFE = 400 * 86400


def create(keys: Keys) -> Starlette:
    async def index(request: Request) -> Response:
        token = request.query_params.get("token")
        if token is None or not keys.log_in(token.strip()):
            return HTMLResponse((STATIC / "index.html").read_bytes(), 200 if token is None else 401)
        response = RedirectResponse("/", 303)  # which takes the token out of the address bar
        is_secure = request.url.scheme == "https"
        response.set_cookie(
            keys.cookie_name, keys.cookie, COOKIE_LIFE, secure=is_secure, httponly=True, samesite="strict"
        )
        return response

    routes = [Route("/", index), Mount("/assets", StaticFiles(directory=STATIC))]
    return Starlette(routes=routes, middleware=[Middleware(GZipMiddleware, compresslevel=3)])
