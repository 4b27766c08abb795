"""Sending prompts."""

from __future__ import annotations

from roost.client.sessions import SessionVerbs
from roost.connection import quoted
from roost.errors import RoostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from roost import views
    from roost.client.sessions import Folder


class MessageVerbs(SessionVerbs):
    def send(
        self,
        name: str,
        text: str,
        *,
        key: str | None = None,
        command: bool = False,
        wait: bool = False,
        settled: bool = False,
        timeout: float | None = None,
    ) -> views.Message:
        """Queue a prompt. Returns its receipt, or with `wait` or `settled` what `wait_message` does."""
        body = {"text": text, "key": key, "command": command}
        message: views.Message = self._connection.call("POST", f"/sessions/{quoted(name)}/messages", body)
        return self.wait_message(message["id"], settled=settled, timeout=timeout) if wait or settled else message

    def message(self, id: str) -> views.Message:
        """One message, as it stands."""
        message: views.Message = self._connection.call("GET", f"/messages/{quoted(id)}")
        return message

    def wait_message(self, id: str, *, settled: bool = False, timeout: float | None = None) -> views.Message:
        """Wait until the turn that took the message is over. `outcome` is None if it is held or needs input."""
        try:
            message: views.Message = self._wait(f"/messages/{quoted(id)}/wait", {"settled": settled}, timeout)
        except RoostError as error:
            if error.code == "too_many_waits":
                error.hint = f"Do not send it again: `roost wait --message {id}` waits on. {error.hint}"
            raise
        return message

    def outbox(self, name: str, *, all: bool = False, retryable: bool = False) -> list[views.Message]:
        """The messages that are on their way or uncertain.

        `all` adds the latest that have ended, and `retryable` only those of them that are left to be retried.
        """
        return list(self._connection.call("GET", f"/sessions/{quoted(name)}/messages?all={all}&retryable={retryable}"))

    def cancel(self, name: str, ids: Sequence[str] | None = None) -> list[views.Message]:
        """Cancel these messages, or all that wait."""
        body = {"ids": None if ids is None else list(ids)}
        return list(self._connection.call("POST", f"/sessions/{quoted(name)}/messages/cancel", body))

    def resume_outbox(self, name: str, ids: Sequence[str] | None = None) -> list[views.Message]:
        """Release these held messages, or all. Returns the outbox."""
        body = {"ids": None if ids is None else list(ids)}
        return list(self._connection.call("POST", f"/sessions/{quoted(name)}/messages/resume", body))

    def retry(self, name: str, ids: Sequence[str]) -> list[views.Message]:
        """Send again messages that are uncertain, cancelled or failed. Returns the copies."""
        return list(self._connection.call("POST", f"/sessions/{quoted(name)}/messages/retry", {"ids": list(ids)}))

    def run(
        self,
        prompt: str,
        folder: Folder = ".",
        *,
        name: str | None = None,
        agent: str | None = None,
        profile: str | None = None,
        args: Sequence[str] = (),
        trust: bool = False,
        host: str | None = None,
        timeout: float | None = None,
    ) -> views.Message:
        """Launch, send, wait until settled, and remove. One that needs input, timed out or has a queue is kept."""
        session = self.new(
            folder, name=name, agent=agent, profile=profile, args=args, trust=trust, prompt=prompt, host=host
        )
        name, message = session["name"], self.outbox(session["name"], all=True)[0]
        try:
            if session["state"] != "needs_input":
                message = self.wait_message(message["id"], settled=True, timeout=timeout)
        except RoostError as error:
            error.hint = f"{name} is kept: `roost wait --message {message['id']} --settled` waits on."
            raise
        except KeyboardInterrupt:
            self._remove_unless_others_queued(name, message["id"])
            raise
        if message["outcome"]:
            self._remove_unless_others_queued(name, message["id"])
        return message

    def _remove_unless_others_queued(self, name: str, own_message: str) -> None:
        if all(message["id"] == own_message or message["nudges"] for message in self.outbox(name)):
            self.rm(name, force=True)
