"""The URLs of a host's GitHub API, and the error that every call to it raises."""

from dataclasses import dataclass

from roost.errors import BadGateway, InternalError, OverLimit, RoostError
from roost.features.pulls.remotes import is_cloud
from roost.features.pulls.tracking import ReadProblem


@dataclass(frozen=True)
class Endpoint:
    graphql: str
    rest: str


def endpoint(host: str, api_url: str | None) -> Endpoint:
    base = (api_url or (f"https://api.{host}" if is_cloud(host) else f"https://{host}/api")).rstrip("/")
    if base.endswith(("/api", "/api/v3")):  # Enterprise Server keeps REST a level below GraphQL
        base = base.removesuffix("/v3")
        return Endpoint(f"{base}/graphql", f"{base}/v3")
    return Endpoint(f"{base}/graphql", base)


class GitHubError(RoostError):
    def __init__(self, code: str, message: str, hint: str = "", retry_at: float | None = None) -> None:
        super().__init__(code, message, hint)
        self.trouble = ReadProblem(code, message, hint, retry_at, self.status)


class GitHubFailed(GitHubError, BadGateway):
    """GitHub could not be reached, or its reply could not be used."""


class RateLimited(GitHubError, OverLimit):
    """The token has used up its rate limit."""


class ClientBug(GitHubError, InternalError):
    """roost's own code failed while it was reading GitHub."""
