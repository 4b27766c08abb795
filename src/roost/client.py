"""roost from Python, with the same verbs as the command line. Results are the dictionaries in `roost.views`."""

from __future__ import annotations

import json
import os
import time

from roost.connection import Connection, quoted
from roost.errors import RoostError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import Any

    from roost import views

    Folder = str | os.PathLike[str]

_EVENT_PAGE = 1000


class Client:
    """Any call but `daemon_status` and `daemon_stop` starts the daemon. Failures raise `RoostError`.

    `env` decides which roost is meant (`ROOST_HOME`), and is what new agents are given.
    """

    def __init__(
        self, env: Mapping[str, str] | None = None, *, _cli_warning: Callable[[str], None] | None = None
    ) -> None:
        user_agent = "roost-cli" if _cli_warning else "roost-python"
        self._link = Connection(os.environ if env is None else env, user_agent, _cli_warning)

    # Sessions

    def new(
        self,
        folder: Folder = ".",
        *,
        name: str | None = None,
        agent: str | None = None,
        profile: str | None = None,
        args: Sequence[str] = (),
        trust: bool = False,
        prompt: str | None = None,
    ) -> views.Session:
        """Launch an agent, and return once it is ready or at a dialog."""
        body = {"folder": os.path.abspath(folder), "name": name, "agent": agent, "args": list(args)}
        rest = {"env": dict(self._link.env), "profile": profile, "trust": trust, "prompt": prompt}
        session: views.Session = self._link.call("POST", "/sessions", {**body, **rest}, patience=None)
        return session

    def resume(self, name: str) -> views.Session:
        """Launch an exited session's agent again, in the conversation that it last had."""
        path, body = f"/sessions/{quoted(name)}/resume", {"env": dict(self._link.env)}
        session: views.Session = self._link.call("POST", path, body, patience=None)
        return session

    def report(self, name: str, state: str, text: str | None = None) -> views.Session:
        """State a program's own state. `text` is the turn's answer or error."""
        body = {"state": state, "text": text}
        session: views.Session = self._link.call("POST", f"/sessions/{quoted(name)}/report", body)
        return session

    def ls(self) -> list[views.Session]:
        return list(self._link.call("GET", "/sessions"))

    def show(self, name: str) -> views.Session:
        return self._session("GET", name, "")

    def read(self, name: str, *, screen: bool = False) -> str | None:
        """The last answer, which then counts as seen, or the screen."""
        reading: views.Reading = self._link.call("POST", f"/sessions/{quoted(name)}/read?screen={screen}")
        return reading["text"]

    def attach_command(self, name: str) -> list[str]:
        return list(self._link.call("POST", f"/sessions/{quoted(name)}/attach")["command"])

    def interrupt(self, name: str) -> views.Session:
        return self._session("POST", name, "/interrupt")

    def dismiss(self, name: str) -> views.Session:
        return self._session("POST", name, "/dismiss")

    def stop(self, name: str) -> views.Session:
        return self._session("POST", name, "/stop")

    def rm(self, name: str, *, force: bool = False) -> views.Session:
        return self._session("DELETE", name, f"?force={force}")

    def log(self, name: str, *, limit: int = 1000) -> list[views.Turn]:
        return list(self._link.call("GET", f"/sessions/{quoted(name)}/turns?limit={limit}"))

    def wait(
        self,
        *names: str,
        until: Sequence[str] = (),
        output: str | None = None,
        any: bool = False,
        timeout: float | None = None,
    ) -> list[views.Session]:
        """By default, until idle, needs_input, failed or exited. An exit ends any wait."""
        body = {
            "names": names,
            "until": [until] if isinstance(until, str) else list(until),
            "output": output,
            "any": any,
        }
        return list(self._wait("/wait", body, timeout))

    # Messages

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
        message: views.Message = self._link.call("POST", f"/sessions/{quoted(name)}/messages", body)
        return self.wait_message(message["id"], settled=settled, timeout=timeout) if wait or settled else message

    def message(self, id: str) -> views.Message:
        message: views.Message = self._link.call("GET", f"/messages/{quoted(id)}")
        return message

    def wait_message(self, id: str, *, settled: bool = False, timeout: float | None = None) -> views.Message:
        """Until the turn that took the message is over, or needs input, in which case `outcome` is None."""
        message: views.Message = self._wait(f"/messages/{quoted(id)}/wait", {"settled": settled}, timeout)
        return message

    def outbox(self, name: str, *, all: bool = False) -> list[views.Message]:
        return list(self._link.call("GET", f"/sessions/{quoted(name)}/messages?all={all}"))

    def cancel(self, name: str, ids: Sequence[str] | None = None) -> list[views.Message]:
        """Cancel these messages, or all that wait."""
        body = {"ids": None if ids is None else list(ids)}
        return list(self._link.call("POST", f"/sessions/{quoted(name)}/messages/cancel", body))

    def resume_outbox(self, name: str) -> list[views.Message]:
        return list(self._link.call("POST", f"/sessions/{quoted(name)}/messages/resume"))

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
        timeout: float | None = None,
    ) -> views.Message:
        """Launch, send, wait until settled, and remove. A session that needs input or timed out is kept."""
        session = self.new(folder, name=name, agent=agent, profile=profile, args=args, trust=trust, prompt=prompt)
        name, message = session["name"], self.outbox(session["name"], all=True)[0]
        try:
            if session["state"] != "needs_input":
                message = self.wait_message(message["id"], settled=True, timeout=timeout)
        except RoostError as error:
            error.hint = f"{name} is kept: `roost wait --message {message['id']} --settled` waits on."
            raise
        except KeyboardInterrupt:
            self.rm(name, force=True)
            raise
        if message["outcome"]:
            self.rm(name, force=True)
        return message

    # Asks

    def feed(self, *, all: bool = False) -> list[views.Ask]:
        return list(self._link.call("GET", f"/asks?all={all}"))

    def ask(self, id: str) -> views.Ask:
        ask: views.Ask = self._link.call("GET", f"/asks/{quoted(id)}")
        return ask

    def answer(
        self,
        id: str,
        answer: str = "choice",
        *,
        message: str | None = None,
        stop: bool = False,
        choices: Sequence[str | Sequence[str]] = (),
        mode: str | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> views.Ask:
        """Return only once the answer is seen to have won. `choices` has an entry for each question."""
        picks = [[choice] if isinstance(choice, str) else list(choice) for choice in choices]
        body = {"answer": answer, "message": message, "stop": stop, "choices": picks, "mode": mode}
        ask: views.Ask = self._link.call(
            "POST", f"/asks/{quoted(id)}/answer", {**body, "fields": fields and dict(fields)}
        )
        return ask

    # Events

    def events(self, *, since: int | None = None, kinds: Sequence[str] = ("state",)) -> list[views.Event]:
        """All the events after an id, or else the latest thousand."""
        events: list[views.Event] = self._link.call("GET", _events_path(since, kinds))
        while since is not None and events and len(events) % _EVENT_PAGE == 0 and events[-1]["id"] != since:
            since = events[-1]["id"]
            events += self._link.call("GET", _events_path(since, kinds))
        return events

    def follow(self, *, since: int | None = None, kinds: Sequence[str] = ("state",)) -> Iterator[views.Event]:
        """Events as they happen, from an id or else from the first `next`. None is lost in a restart."""
        while True:
            try:
                for line in self._link.lines(_events_path(since, kinds) + "&follow=true"):
                    if line.startswith(b": after "):
                        since = int(line.split()[-1])
                    elif line.startswith(b"data: ") and line.endswith(b"\n"):
                        event: views.Event = json.loads(line[6:])
                        since = event["id"]
                        yield event
            except RoostError as error:
                self._link.recover(error)

    # Diagnostics

    def explain(self, name: str) -> views.Explanation:
        explanation: views.Explanation = self._link.call("GET", f"/sessions/{quoted(name)}/explanation")
        return explanation

    def trace(self, name: str, *, redact: bool = True) -> list[dict[str, Any]]:
        return list(self._link.call("GET", f"/sessions/{quoted(name)}/trace?redact={redact}"))

    def doctor(self) -> list[views.Check]:
        return list(self._link.call("POST", "/doctor", {"env": dict(self._link.env)}))

    def agents(self) -> list[views.Agent]:
        return list(self._link.call("POST", "/agents", {"env": dict(self._link.env)}))

    def try_rules(self, agent: str, screen: str = "", title: str | None = None) -> views.Verdict:
        """What an agent's rules make of a captured screen and a title."""
        body = {"screen": screen, "title": title}
        verdict: views.Verdict = self._link.call("POST", f"/agents/{quoted(agent)}/try", body)
        return verdict

    def test_alerts(self) -> list[views.Check]:
        return list(self._link.call("POST", "/alerts/test"))

    def daemon_start(self) -> views.Daemon:
        daemon: views.Daemon = self._link.call("GET", "/daemon")
        return daemon

    def daemon_status(self) -> views.Daemon:
        return self._daemon("GET", "/daemon")

    def daemon_stop(self) -> views.Daemon:
        """Return once it has gone. The agents run on."""
        if self._daemon("POST", "/daemon/stop")["running"]:
            self._link.wait_for_exit()
        return self._no_daemon()

    def _daemon(self, method: str, path: str) -> views.Daemon:
        try:
            daemon: views.Daemon = self._link.call(method, path, start=False, patience=10)
        except RoostError as error:
            if error.code not in ("daemon_not_running", "daemon_lost"):
                raise
            return self._no_daemon()
        return daemon

    def _no_daemon(self) -> views.Daemon:
        return {"running": False, "pid": None, "version": None, "home": self._link.home.path, "started_at": None}

    def _session(self, method: str, name: str, action: str) -> views.Session:
        session: views.Session = self._link.call(method, f"/sessions/{quoted(name)}{action}")
        return session

    def _wait(self, path: str, body: Mapping[str, object], timeout: float | None) -> Any:
        """Waiting changes nothing, so a wait is simply asked again of the next daemon."""
        end = None if timeout is None else time.monotonic() + timeout
        while True:
            left = None if end is None else max(0.0, end - time.monotonic())
            try:
                return self._link.call(
                    "POST", path, {**body, "timeout": left}, patience=None if left is None else left + 5
                )
            except RoostError as error:
                if error.code == "daemon_silent":
                    raise RoostError(
                        "timeout", "the wait timed out, and the daemon does not answer", error.hint
                    ) from None
                self._link.recover(error)


def _events_path(since: int | None, kinds: Sequence[str]) -> str:
    return "/events?" + "&".join(
        [*(f"kind={quoted(kind)}" for kind in kinds), *([] if since is None else [f"since={since}"])]
    )
