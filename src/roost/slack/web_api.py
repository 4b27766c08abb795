"""Calling Slack's Web API through its SDK, with rate limiting. Failures are classified, and kept for `roost doctor`."""

import asyncio
import logging
import os
import socket
import time
import urllib.request
from collections.abc import AsyncIterator
from typing import Any, Literal
from urllib.parse import urlsplit

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient

from roost import tls, waiting
from roost.core.signals import Json
from roost.errors import RoostError
from roost.slack.credentials import APP_TOKEN, BOT_TOKEN, CredentialLoader, Credentials
from roost.slack.rate_limits import RateLimiter

log = logging.getLogger("roost.slack")
ErrorKind = Literal["set-up", "token", "scope", "outage", "limit", "refusal"]
LARGEST_PAGE = 999
OPEN_SOCKET = "apps.connections.open"
BAD_CERTIFICATE = "bad_certificate"
TIMEOUT = 15
# Without this, the SDK would log a traceback for every failed attempt.
SILENT_LOGGER = logging.Logger("slack_sdk", logging.CRITICAL)
_BAD_TOKEN = (
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
)
_SERVER_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
# A problem is logged again only after it has not occurred for this many seconds.
LOG_REPEAT_INTERVAL = 600.0


class CurrentProblems:
    """The bridge's current problems, for `roost doctor`. A problem that keeps recurring is logged only once."""

    def __init__(self) -> None:
        self.current: dict[str, RoostError] = {}  # by subject, such as a token, a method or a link's id
        self._seen_at: dict[str, float] = {}

    def report(self, subject: str, problem: RoostError, cause: Exception | None = None) -> None:
        now = time.monotonic()
        self._seen_at = {message: at for message, at in self._seen_at.items() if now - at < LOG_REPEAT_INTERVAL}
        if problem.message not in self._seen_at:
            log.warning("%s. %s", problem.message, problem.hint, exc_info=cause)
        self.current[subject], self._seen_at[problem.message] = problem, now

    def clear(self, *subjects: str) -> None:
        for subject in subjects:
            self.current.pop(subject, None)


class SlackError(RoostError):
    """A failed call. The kind `refusal` means that Slack rejected this request, and every other is worth a retry.

    `error` is Slack's own error code, if it gave one.
    """

    def __init__(self, kind: ErrorKind, error: str, message: str, hint: str = "") -> None:
        super().__init__("slack_failed", message, hint)
        self.kind, self.error = kind, error


def outage_error(error: BaseException | None = None) -> SlackError:
    reason = connection_failure_reason(error)
    message = "Slack cannot be reached" + (f": {reason}" if reason else "")
    if tls.rejection_reason(error):
        return SlackError("outage", BAD_CERTIFICATE, message, tls.HINT)
    return SlackError("outage", "", message, "roost keeps trying, and loses nothing meanwhile.")


def connection_failure_reason(error: BaseException | None) -> str | None:
    """Describes why a connection failed, without aiohttp's message, which can contain a proxy password or a ticket."""
    if rejection := tls.rejection_reason(error):
        return rejection
    match error:
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status}"
        case aiohttp.ClientResponseError():
            return f"the server answered {error.status}"
        case aiohttp.ClientSSLError():
            return f"TLS with {error.host} failed"
        case aiohttp.ClientConnectorError():
            peer = f"the proxy {error.host}" if isinstance(error, aiohttp.ClientProxyConnectionError) else error.host
            number = error.errno or 0  # DNS errors have their own numbers, which os.strerror does not know
            is_lookup = isinstance(error.os_error, socket.gaierror) or not number
            return f"cannot connect to {peer} ({error.strerror if is_lookup else os.strerror(number)})"
        case TimeoutError():
            return f"there was no answer within {TIMEOUT} s"
    return None


def proxy_for(url: str) -> str | None:
    """Returns the proxy to use for this URL. The SDK can choose one too, but it ignores NO_PROXY."""
    scheme, host = urlsplit(url).scheme, urlsplit(url).hostname or ""
    is_direct = host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host)
    return None if is_direct else urllib.request.getproxies().get(scheme.replace("ws", "http"))


class WebApi:
    def __init__(self, loader: CredentialLoader) -> None:
        self.loader, self.limiter, self.problems = loader, RateLimiter(time.monotonic()), CurrentProblems()
        self._retry_requested = asyncio.Event()
        timeout = aiohttp.ClientTimeout(sock_connect=TIMEOUT, sock_read=TIMEOUT)
        self.http = aiohttp.ClientSession(timeout=timeout, connector=aiohttp.TCPConnector(ssl=tls.context()))

    async def call(self, method: str, rate_key: str = "", /, **arguments: Any) -> Json:
        """Wait for the rate limit, make one attempt, and record how it went.

        Per-channel limits and back-off are counted under `rate_key`, which defaults to the `channel` argument.
        """
        rate_key = rate_key or arguments.get("channel", "")
        while (delay := self.limiter.ready_at(method, rate_key) - time.monotonic()) > 0:
            await waiting.at_most(delay, self._retry_requested.wait())
        token = APP_TOKEN if method == OPEN_SOCKET else BOT_TOKEN
        try:
            reply, _ = await self.call_without_waiting(self.credentials(), method, **arguments)
        except SlackError as failure:
            subjects = {"set-up": "set-up", "token": token, "scope": method, "outage": "outage"}
            if subject := subjects.get(failure.kind):
                self.problems.report(subject, failure)
                self.limiter.record_failure(method, rate_key, time.monotonic())
            raise
        finally:
            self.limiter.record_call(method, rate_key, time.monotonic())
        self.problems.clear("set-up", "outage", token, method)
        self.limiter.record_success(method, rate_key)
        return reply

    def retry_now(self) -> None:
        """Cancel every back-off delay, because the cause of the failures may have been fixed."""
        self.limiter.retry_now()
        self._retry_requested.set()
        self._retry_requested.clear()

    async def pages(self, method: str, **arguments: Any) -> AsyncIterator[list[Json]]:
        """Yields the messages of a channel or a thread, one page at a time."""
        cursor = None
        while True:
            reply = await self.call(method, limit=LARGEST_PAGE, cursor=cursor, **arguments)
            yield reply.get("messages", [])
            if not (cursor := reply.get("response_metadata", {}).get("next_cursor")):
                return

    def credentials(self) -> Credentials:
        try:
            return self.loader.credentials()
        except RoostError as error:
            raise SlackError("set-up", "", error.message, error.hint) from None

    async def call_without_waiting(
        self, credentials: Credentials, method: str, **arguments: Any
    ) -> tuple[Json, str | None]:
        """Call Slack at once, ignoring the rate limiter. Returns the reply and the token's scopes."""
        client = AsyncWebClient(
            credentials.bot_token, credentials.api_url, session=self.http, logger=SILENT_LOGGER, retry_handlers=[]
        )
        client.proxy, client.ssl = proxy_for(credentials.api_url), tls.context()
        if method == OPEN_SOCKET:
            arguments["app_token"] = credentials.app_token
        try:
            response = await getattr(client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise self._classify(error.response, method, credentials) from None
        except (SlackClientError, aiohttp.ClientError, OSError, ValueError) as error:
            raise outage_error(error) from None
        return response.data, response.headers.get("x-oauth-scopes")

    def _classify(self, response: Any, method: str, credentials: Credentials) -> SlackError:
        data = getattr(response, "data", None)
        body = data if isinstance(data, dict) else {}
        status, error = getattr(response, "status_code", 500), str(body.get("error", ""))
        if status == 429 or error in ("ratelimited", "rate_limited"):
            wait = str(response.headers.get("Retry-After", ""))
            self.limiter.block(method, time.monotonic() + (int(wait) if wait.isdecimal() else 30))
            return SlackError("limit", error, "Slack asks roost to slow down", "Try again in a minute.")
        if error in _BAD_TOKEN:
            token = APP_TOKEN if method == OPEN_SOCKET else BOT_TOKEN
            message = f"Slack refuses {token}, from {credentials.source} ({error})"
            return SlackError("token", error, message, "Replace it, then run `roost slack check`.")
        if error == "missing_scope":
            message = f"the Slack app lacks the scope {body.get('needed') or f'for {method}'}"
            hint = "Add it as in `roost slack manifest`, and install the app again."
            return SlackError("scope", error, message, hint)
        if status >= 500 or not error or error in _SERVER_ERRORS:
            return outage_error()
        return SlackError("refusal", error, f"Slack refused {method}: {error}")
