"""Does to the demo's agents what a person would, and holds roost's account of them against what should be."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from roost.core.signals import Json
from roost.rehearsal.stage import Stage

POLL = 0.03
# A prompt ignores keys just after it is drawn, so a person presses again.
PRESS_AGAIN_AFTER = 0.5


@dataclass(frozen=True)
class Check:
    session: str
    expected: list[str]  # every state since its last check, the last one with its reason
    seen: list[str]
    narration: str | None

    @property
    def ok(self) -> bool:
        return self.seen == self.expected


class WrongState(Exception):
    pass


class Director:
    def __init__(self, stage: Stage, on_check: Callable[[Check], None]) -> None:
        self._stage, self._client, self._on_check = stage, stage.client, on_check
        self._project = stage.folder("project")
        self._checked: dict[str, int] = {}  # the latest event of each session that is accounted for
        self._prompts = 0
        self.awaited = "the daemon to start"

    def launch(self, name: str, args: Sequence[str]) -> None:
        self.awaited = f"{name} to start"
        self._client.new(self._project, name=name, args=args)
        self._checked[name] = next(event["id"] for event in self._client.events() if event["session"] == name)

    def prompt(self, name: str, *steps: Json) -> None:
        self._prompts += 1
        self._client.send(name, self._stage.play(f"scene-{self._prompts}", *steps))

    def allow(self, name: str) -> None:
        self.awaited = f"{name} to take an answer"
        self._until(lambda: self._client.show(name)["asks"])
        self._client.answer(self._client.show(name)["asks"][0], "allow")

    def press(self, name: str, key: str, *, to_close: str | None = None) -> None:
        def is_shown() -> bool:
            return to_close is not None and to_close in (self._client.read(name, screen=True) or "")

        self.awaited = f"{name} to show {to_close!r} and take {key}"
        self._until(lambda: to_close is None or is_shown())
        tmux = self._client.show(name)["tmux"]
        command = ["tmux", "-S", tmux["socket"], "send-keys", "-t", tmux["pane"] or "", key]
        while True:
            subprocess.run(command, env=self._stage.env, capture_output=True)
            time.sleep(PRESS_AGAIN_AFTER if to_close else 0)
            if not is_shown():
                return

    def kill(self, name: str) -> None:
        if pid := self._client.show(name)["pid"]:
            os.kill(pid, signal.SIGKILL)

    def job(self, name: str) -> str:
        """A command that runs until `end` is called, so that no scene depends on how long anything takes."""
        script = f"touch {name}.started; until [ -e {name}.ended ]; do sleep 0.1; done\n"
        (self._project / f"{name}.sh").write_text(script)
        return f"sh {name}.sh"

    def await_start(self, job: str) -> None:
        self.awaited = f"{job}.sh to run"
        self._until((self._project / f"{job}.started").exists)

    def end(self, job: str) -> None:
        (self._project / f"{job}.ended").touch()

    def expect(self, name: str, state: str, narration: str | None = None, *, via: Sequence[str] = ()) -> None:
        """It must come to `state/reason` by exactly these states. They are read from events, so no flicker escapes."""
        expected = [*via, state]
        self.awaited = f"{name} to be {state}"

        def is_decided() -> bool:
            states = [seen.partition("/")[0] for seen in self._changes(name).values()]
            return states != expected[: len(states)] or len(states) == len(expected)

        self._until(is_decided)
        changes = self._changes(name)
        *passed, last = changes.values()
        check = Check(name, expected, [*(seen.partition("/")[0] for seen in passed), last], narration)
        self._checked[name] = max(changes)
        self._on_check(check)
        if not check.ok:
            raise WrongState(f"{name} should have been {', then '.join(expected)}; it was {', then '.join(check.seen)}")

    def expect_no_more(self) -> None:
        for name in self._checked:
            if changes := self._changes(name):
                raise WrongState(f"{name} should have stayed as it was; it was {', then '.join(changes.values())}")

    def _changes(self, name: str) -> dict[int, str]:
        events = self._client.events(since=self._checked[name])
        return {
            event["id"]: "/".join(filter(None, (event["state"], event["reason"])))
            for event in events
            if event["session"] == name and event["state"] != event["previous"]
        }

    def _until(self, probe: Callable[[], object]) -> None:
        """The demo's time limit ends a wait that nothing else does."""
        while not probe():
            time.sleep(POLL)
