"""Makes HTTP requests to GitHub with one token, and turns each kind of failure into a `GitHubError`."""

import contextlib
import json
import math
import time
from collections.abc import Iterator, Mapping

import httpx

from roost import tls
from roost.core.signals import Json
from roost.core.text import one_line
from roost.core.timing import Backoff
from roost.features.pulls.github.api import Endpoint, GitHubError, GitHubFailed, RateLimited
from roost.features.pulls.github.tokens import Token
from roost.version import VERSION

# GitHub gives up on a query after 10 s.
TIMEOUT = 15.0
# Large enough to include the error as well as the clean-up output that a runner prints after it.
LOG_BYTES = 256 * 1024
_API_HINT = "Check the network, and `github.api_url` if it is set."
# When GitHub gives no time to retry, it asks clients to wait at least a minute, and longer after each refusal.
PAUSES = Backoff(first=60.0, longest=3600.0)
# Without a minimum, a local clock that is ahead of GitHub's would retry immediately.
SHORTEST_PAUSE = 1.0


class Overloaded(GitHubFailed):
    """GitHub timed out, possibly because the query was too large."""


class RateLimit:
    """Whether one account must currently pause its requests to one API."""

    def __init__(self) -> None:
        self._since = self._until = 0.0
        self._refusals = 0

    def require(self, now: float) -> None:
        """Raise while paused. If the clock is set back, the pause ends, and GitHub's next response renews it."""
        if self._since <= now < self._until:
            hint = "roost retries when it resets. Raise `github.poll_seconds` to make fewer requests."
            raise RateLimited("rate_limited", "GitHub's rate limit has been reached", hint, self._until)

    def note(self, headers: Mapping[str, str], was_limited: bool, now: float) -> None:
        """Update the pause from a response's headers. Raise if the request was refused because of a limit."""
        retry_after, reset = _number(headers, "retry-after"), _number(headers, "x-ratelimit-reset")
        if was_limited and retry_after is not None:
            self._pause(retry_after, now)
        elif _number(headers, "x-ratelimit-remaining") == 0 and reset is not None:
            self._pause(reset - now, now)
        elif was_limited:
            self._refusals += 1
            self._pause(PAUSES.delay(self._refusals), now)
        if was_limited:
            self.require(now)
        self._refusals = 0

    def _pause(self, seconds: float, now: float) -> None:
        self._since, self._until = now, now + min(max(seconds, SHORTEST_PAUSE), PAUSES.longest)


class Transport:
    def __init__(self, endpoint: Endpoint, token: Token) -> None:
        self._endpoint, self._token = endpoint, token
        self._graphql_limit, self._rest_limit = RateLimit(), RateLimit()
        headers = {"Authorization": f"Bearer {token.value}", "User-Agent": f"roost/{VERSION}"}
        try:
            self._http = httpx.AsyncClient(headers=headers, timeout=TIMEOUT, verify=tls.context())
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            hint = "Check the daemon's proxy and certificate variables."
            raise GitHubFailed("github_failed", f"cannot set up HTTP: {type(error).__name__}", hint) from None

    async def graphql(self, query: str, variables: Mapping[str, object]) -> tuple[Json, list[Json]]:
        """Send a query, and return its data and its errors. A response can have both."""
        self._graphql_limit.require(time.time())
        with self._translating_errors():
            response = await self._http.post(self._endpoint.graphql, json={"query": query, "variables": variables})
        body = self._parse_response(response, self._graphql_limit)
        if "data" not in body and not _errors(body):
            raise GitHubFailed("github_failed", f"{self._endpoint.graphql} does not answer in GraphQL", _API_HINT)
        data = body.get("data")
        return data if isinstance(data, dict) else {}, _errors(body)

    async def get(self, path: str, query: Mapping[str, str]) -> Json:
        self._rest_limit.require(time.time())
        with self._translating_errors():
            response = await self._http.get(self._endpoint.rest + path, params=query)
        try:
            return self._parse_response(response, self._rest_limit)
        except GitHubError as error:
            if error.code == "github_failed" and response.status_code in (403, 404):
                raise GitHubError("no_access", error.message) from None
            raise

    async def get_tail(self, path: str) -> str:
        """Download a REST path and return the end of its text. httpx drops the token on a redirect to another host."""
        self._rest_limit.require(time.time())
        tail = b""
        with self._translating_errors():
            async with self._http.stream("GET", self._endpoint.rest + path, follow_redirects=True) as response:
                if not response.is_success:
                    await response.aread()
                    self._parse_response(response, self._rest_limit)
                async for chunk in response.aiter_bytes():
                    tail = (tail + chunk)[-LOG_BYTES:]
        return tail.decode(errors="replace")

    async def close(self) -> None:
        await self._http.aclose()

    def redact(self, message: object) -> str:
        """Return a server's message as one line without the token, which a proxy could have echoed from the headers."""
        return one_line(str(message).replace(self._token.value, "[token]"), 300)

    @contextlib.contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx.ReadTimeout:
            raise Overloaded("github_failed", f"GitHub did not answer within {TIMEOUT:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            rejection = tls.rejection_reason(error)
            cause = rejection or self.redact(str(error) or type(error).__name__)
            message = f"cannot reach {self._endpoint.graphql}: {cause}"
            raise GitHubFailed("github_failed", message, tls.HINT if rejection else _API_HINT) from None

    def _parse_response(self, response: httpx.Response, limit: RateLimit) -> Json:
        try:
            # JSON can contain a lone surrogate, which could not be stored as UTF-8.
            body = json.loads(json.dumps(response.json(), ensure_ascii=False).encode(errors="replace"))
        except ValueError:
            body = None
        body = body if isinstance(body, dict) else {}
        limit.note(response.headers, _is_limited(response, body), time.time())
        if response.status_code == 401:
            hint = "Set a new one and run `roost doctor`, or run `gh auth login`."
            raise GitHubError("token_refused", f"GitHub refused the token from {self._token.source}", hint)
        if not response.is_success:
            kind = Overloaded if response.status_code in (502, 504) else GitHubFailed
            detail = self.redact(body.get("message") or response.reason_phrase)
            raise kind("github_failed", f"GitHub answered {response.status_code}: {detail}")
        return body


def _errors(body: Json) -> list[Json]:
    errors = body.get("errors")
    return [error for error in errors if isinstance(error, dict)] if isinstance(errors, list) else []


def _is_limited(response: httpx.Response, body: Json) -> bool:
    """Return whether a rate limit refused the request. That can come as a 200, and a 403 can have other causes."""
    errors = _errors(body)
    if response.status_code == 429 or any(error.get("type") in ("RATE_LIMITED", "RATE_LIMIT") for error in errors):
        return True
    is_exhausted = response.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in response.headers
    mentions_limit = any("rate limit" in str(part.get("message")).lower() for part in [body, *errors])
    return mentions_limit or (response.status_code == 403 and is_exhausted)


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers.get(name, ""))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
