"""The steps of `roost doctor --rehearse`: start an agent, run a turn, answer a permission, interrupt, and resume."""

import time
from collections.abc import Callable
from typing import TypeVar

from roost import Client, views
from roost.agents.rehearsals import Rehearsal
from roost.core.outbox import TERMINAL_HOLDS
from roost.core.signals import Json
from roost.rehearsal.scratch_machine import ScratchMachine

T = TypeVar("T")
SESSION = "rehearsal"
# Nobody is at the terminal, so a hold that lasts longer than a redraw would never end.
HOLD_TIMEOUT = 8.0
_POLL = 0.05


class StepFailed(Exception):
    pass


class Steps:
    """Each step raises `StepFailed` or `RoostError` if it fails. The caller applies the timeout."""

    def __init__(self, machine: ScratchMachine, agent: str, rehearsal: Rehearsal) -> None:
        self._machine, self._agent, self._rehearsal = machine, agent, rehearsal
        self._client = Client(machine.env, start_daemon=False)
        self._folder = machine.folder("project")
        self.waiting_for = ""  # what the running step waits for

    def start(self) -> None:
        args = self._rehearsal.permission_arguments(self._folder)
        self.waiting_for = "the agent to start"
        self._client.daemon_start()
        self._require_idle(self._client.new(self._folder, name=SESSION, agent=self._agent, args=args, trust=True))

    def turn(self) -> None:
        self._round_trip("turn")

    def permission(self) -> None:
        call = self._rehearsal.permission_call("touch allowed")
        message = self._send("permission", {"tools": [call]}, {"say": "Done"})
        [ask, *_] = self._wait_until("an ask in the feed", self._client.feed, message)
        if ask["kind"] != "permission" or "touch allowed" not in ask["detail"]:
            raise StepFailed(f"the feed has a {ask['kind']} ask that does not show the command")
        if (self._folder / "allowed").exists():
            raise StepFailed("the command ran before it was allowed")
        self.waiting_for = "the agent to take the answer"
        self._client.answer(ask["id"], "allow")
        self._require_outcome(message, "finished")
        if not (self._folder / "allowed").exists():
            raise StepFailed("the command was allowed, and did not run")

    def interrupt(self) -> None:
        message = self._send("endless", {"after": str(self._machine.root / "never")})
        self._wait_until("the prompt to reach the model", lambda: "play:endless" in self._prompts_received(), message)
        self._wait_until("the state `working`", lambda: self._client.ls()[0]["state"] == "working", message)
        self.waiting_for = "the interrupt"
        self._client.interrupt(SESSION)
        self._require_outcome(message, "interrupted")
        self._round_trip("next")  # an agent may have put the interrupted prompt back in its composer

    def resume(self) -> None:
        self.waiting_for = "the agent to stop and start again"
        self._client.stop(SESSION)
        self._client.cancel(SESSION)
        self._require_idle(self._client.resume(SESSION))
        self._round_trip("resumed")
        if "play:turn" not in self._prompts_received():
            raise StepFailed("the resumed agent has lost the conversation")

    def _round_trip(self, play: str) -> None:
        text = f"This is the answer to {play}."
        answer = self._require_outcome(self._send(play, {"say": text}), "finished")["answer"]
        if (count := self._prompts_received().count(f"play:{play}")) != 1:
            raise StepFailed(f"the prompt reached the model {count} times")
        if answer != text:
            raise StepFailed(f"roost read the answer as {answer!r}")

    def _send(self, play: str, *steps: Json) -> str:
        # Some agents treat Enter differently after a long text, so the prompt has a realistic length.
        prompt = f"{self._machine.play(play, *steps)} (this prompt is about as long as one that a person would write)"
        return self._client.send(SESSION, prompt)["id"]

    def _require_outcome(self, id: str, outcome: str) -> views.Message:
        self._wait_until("the turn to end", lambda: self._client.message(id)["ended_at"], id)
        message = self._client.message(id)
        if message["outcome"] != outcome:
            raise StepFailed(f"the message is {message['outcome'] or message['delivery']}, and should be {outcome}")
        return message

    def _require_idle(self, session: views.Session) -> None:
        if session["state"] != "idle":
            raise StepFailed(f"the agent did not become idle: {self.describe_state()}")

    def _wait_until(self, waiting_for: str, probe: Callable[[], T | None], id: str) -> T:
        """Poll until `probe` returns a value. Fail early if the message has ended or is held permanently."""
        self.waiting_for = waiting_for
        while True:
            message = self._client.message(id)
            if found := probe():
                return found
            hold = message["hold"]
            if hold and hold["reason"] in TERMINAL_HOLDS and time.time() - hold["since"] > HOLD_TIMEOUT:
                raise StepFailed(f"the message is held as `{hold['reason']}`: {self.describe_state()}")
            if message["ended_at"] is not None:
                ending = message["outcome"] or message["delivery"]
                raise StepFailed(f"the message is {ending} before {waiting_for}")
            time.sleep(_POLL)

    def describe_state(self) -> str:
        """Summarize `roost explain` in one line."""
        explanation = self._client.explain(SESSION)
        screen = next((source["said"] for source in explanation["sources"] if source["source"] == "screen"), None)
        state, rule = explanation["state"], explanation["rule"]
        text = f"it is {state} because {rule}, and its screen reads as {screen or 'nothing'}."
        return " ".join([text, *(f"Keys: {problem}" for problem in explanation["keys"])])

    def _prompts_received(self) -> str:
        """Return all the user's messages in the latest request to the model."""
        return "\n".join(text for request in self._machine.requests()[-1:] for text in request["user"])
