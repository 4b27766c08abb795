"""Serves the page and its static files, which contain no session data, and handles logging in."""

import html
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from roost.web.tokens import BoardTokens

STATIC = Path(__file__).with_name("static")
_TOKEN_TAG = '<meta name="token" content="{}" />'


def create(tokens: BoardTokens) -> Starlette:
    async def index(request: Request) -> Response:
        """Serves the page. After a valid `?token=` it embeds the board's token, which the page then stores."""
        page, given = (STATIC / "index.html").read_text(), request.query_params.get("token")
        if given is None:
            return HTMLResponse(page)
        if (token := tokens.log_in(given.strip())) is None:
            return HTMLResponse(page, 401)
        return HTMLResponse(page.replace(_TOKEN_TAG.format(""), _TOKEN_TAG.format(html.escape(token))))

    routes = [Route("/", index), Mount("/assets", StaticFiles(directory=STATIC))]
    return Starlette(routes=routes, middleware=[Middleware(GZipMiddleware, compresslevel=3)])
