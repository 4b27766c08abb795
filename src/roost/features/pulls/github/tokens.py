"""Chooses the GitHub token for a session. Tokens are kept in memory only.

The order is: the token that the session was started with or last given, then the latest token in the environment of any
roost command, then the daemon's own environment, then `gh auth token`. The daemon's environment comes late because the
daemon outlives the shell that started it.
"""

import asyncio
import os
import re
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from roost.features.pulls.github.api import GitHubError
from roost.features.pulls.remotes import is_cloud
from roost.system import commands

Env = Mapping[str, str]
CLOUD = ("GH_TOKEN", "GITHUB_TOKEN")
ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
# How soon `gh auth login` or `gh auth switch` is noticed without a roost command being run.
GH_TOKEN_CACHE_SECONDS = 60.0


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    source: str = field(compare=False)


class Tokens:
    def __init__(self, daemon_env: Env) -> None:
        self._daemon_env = self._user_env = self._latest_env = daemon_env
        self._sessions: dict[str, Env] = {}
        self._refused: set[Token] = set()
        self._gh_tokens: dict[str, tuple[float, asyncio.Future[Token | None]]] = {}

    def offer(self, env: Env) -> None:
        """Remember the environment of a command that the user ran."""
        self._latest_env = env
        self._gh_tokens.clear()
        if _has_token(env):
            self._user_env = env

    def assign(self, session: str, env: Env) -> None:
        """Use the token in this environment, if it has one, for this session."""
        if _has_token(env):
            self._sessions[session] = env

    def forget(self, session: str) -> None:
        self._sessions.pop(session, None)

    def record_result(self, token: Token, *, was_accepted: bool) -> None:
        """Record whether GitHub accepted a token, so that `find` prefers those that work."""
        if was_accepted:
            self._refused.discard(token)
        else:
            self._refused.add(token)

    async def find(self, session: str | None, host: str, api_url: str | None) -> Token:
        envs = (self._sessions.get(session or "", {}), self._user_env, self._daemon_env)
        given = [token for env in envs if (token := _token_from_env(env, host, api_url))]
        # A token in the environment may be restricted on purpose, so gh's login is not used even if GitHub refuses it.
        token = min(given, key=lambda token: token in self._refused) if given else await self._gh_token(host)
        if token is None:
            variables = "GH_TOKEN" if is_cloud(host) or api_url else f"GH_HOST={host} and GH_ENTERPRISE_TOKEN"
            hint = f"Run `gh auth login`, or set {variables} and run `roost doctor`."
            raise GitHubError("no_token", f"there is no GitHub token for {host}", hint)
        if not re.fullmatch(r"[!-~]+", token.value):
            raise GitHubError("token_refused", f"{token.source} contains invalid characters", "Set it again.")
        return token

    async def _gh_token(self, host: str) -> Token | None:
        if host not in self._gh_tokens or self._gh_tokens[host][0] < time.monotonic():
            lookup = asyncio.ensure_future(_run_gh_auth_token(host, self._latest_env))
            self._gh_tokens[host] = (time.monotonic() + GH_TOKEN_CACHE_SECONDS, lookup)
        return await asyncio.shield(self._gh_tokens[host][1])


def _has_token(env: Env) -> bool:
    return any(env.get(name, "").strip() for name in (*CLOUD, *ENTERPRISE))


def _token_from_env(env: Env, host: str, api_url: str | None) -> Token | None:
    """Return the token that the environment has for a host.

    A git remote can name any host, so a token goes only to GitHub's own hosts or to one that the user has configured.
    """
    is_named = api_url or env.get("GH_HOST", "").lower() == host
    if not (is_cloud(host) or is_named):
        return None
    for name in CLOUD if is_cloud(host) else (*ENTERPRISE, *CLOUD):
        if value := env.get(name, "").strip("\ufeff \t\r\n"):
            return Token(value, name)
    return None


async def _run_gh_auth_token(host: str, env: Env) -> Token | None:
    if not (program := shutil.which("gh", path=env.get("PATH", os.defpath))):
        return None
    # With these variables set, gh would return an Enterprise token for any host.
    bare = {name: value for name, value in env.items() if name not in (*CLOUD, *ENTERPRISE)}
    result = await commands.run([program, "auth", "token", "--hostname", host], timeout=10, env=bare)
    return Token(result.output.strip(), "`gh auth token`") if result.ok and result.output.strip() else None
