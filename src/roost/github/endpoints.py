"""Where a host's API is."""

from dataclasses import dataclass

from roost.core.pulls.remotes import is_cloud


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
