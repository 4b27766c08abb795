"""The Slack bridge."""

from __future__ import annotations

from roost.client.base import Verbs
from roost.connection import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from roost import views
    from roost.views.slack import SlackLink


class SlackVerbs(Verbs):
    def slack_check(self) -> list[views.Check]:
        """Verify the settings, the tokens and their scopes."""
        return list(self._api.call("POST", "/slack/check", {"env": self._env}, timeout=None))

    def slack_links(self) -> list[SlackLink]:
        """List the sessions that have a channel."""
        return list(self._api.call("GET", "/slack/links"))

    def slack_link(self, name: str) -> SlackLink:
        """Give the session a channel. While Slack cannot make it, `problem` says why, and roost keeps trying."""
        path, body = f"/sessions/{quoted(name)}/slack", {"env": self._env}
        link: SlackLink = self._api.call("POST", path, body, timeout=None)
        return link

    def slack_unlink(self, name: str) -> SlackLink:
        """Archive the session's channel."""
        link: SlackLink = self._api.call("DELETE", f"/sessions/{quoted(name)}/slack")
        return link
