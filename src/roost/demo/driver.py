"""Does to the demo's agents what a person would, and holds roost's account of them against what should be."""

import os
import signal
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from roost import Client
from roost.core.signals import Json
from roost.demo.progress import Cut, Show
from roost.rehearsal.scratch_machine import Stage

T = TypeVar("T")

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
    def __init__(self, stage: Stage, client: Client, show: Show, narrate: Callable[[str, str | None], None]) -> None:
        self.stage, self.client, self.show, self.narrate = stage, client, show, narrate
        self.checks: list[Check] = []
        self._project = stage.folder("home/code/shop")
        self._checked: dict[str, int] = {}  # the latest event of each session that is accounted for
        self._plays = 0

    def launch(self, arguments: Mapping[str, Sequence[str]], meanwhile: Callable[[], None] = lambda: None) -> None:
        """Start these agents together, by name."""
        self.show.awaits(f"{', '.join(arguments)} to start")
        together(lambda name: self.client.new(self._project, name=name, args=arguments[name]), arguments, meanwhile)
        for name in arguments:
            self._checked[name] = next(event["id"] for event in self.client.events() if event["session"] == name)

    def scripted(self, words: str, *steps: Json) -> str:
        """A prompt to which the model replies with these steps."""
        self._plays += 1
        return f"{words} ({self.stage.play(str(self._plays), *steps)})"

    def prompt(self, name: str, words: str, first: Json, *rest: Json) -> None:
        """The model waits until the turn shows. On a busy machine an instant reply would leave no `working` to see."""
        shown = self.stage.root / f"{self._plays}.shown"
        self.client.send(name, self.scripted(words, first | {"after": str(shown)}, *rest))
        try:
            self.until(lambda: self._changes(name), f"{name} to take its prompt")
        finally:
            shown.touch()

    def allow(self, name: str) -> None:
        asks = self.until(lambda: self.client.show(name)["asks"], f"{name} to take an answer")
        self.client.answer(asks[0], "allow")

    def press(self, name: str, key: str, *, to_close: str | None = None) -> None:
        def is_shown() -> bool:
            return to_close is not None and to_close in (self.client.read(name, screen=True) or "")

        self.until(lambda: to_close is None or is_shown(), f"{name} to show {to_close!r} and take {key}")
        tmux = self.client.show(name)["tmux"]
        command = ["tmux", "-S", tmux["socket"], "send-keys", "-t", tmux["pane"] or "", key]
        while True:
            subprocess.run(command, env=self.stage.env, capture_output=True)
            self.show.pause(PRESS_AGAIN_AFTER if to_close else 0)
            if not is_shown():
                return

    def kill(self, name: str) -> None:
        os.kill(self.until(lambda: self.client.show(name)["pid"], f"{name} to run"), signal.SIGKILL)

    def job(self, name: str) -> str:
        """A command that runs until `end` is called, so that no scene depends on how long anything takes."""
        script = f"touch {name}.started; until [ -e {name}.ended ]; do sleep 0.1; done\n"
        (self._project / f"{name}.sh").write_text(script)
        return f"sh {name}.sh"

    def await_start(self, job: str) -> None:
        self.until((self._project / f"{job}.started").exists, f"{job}.sh to run")

    def end(self, job: str) -> None:
        (self._project / f"{job}.ended").touch()

    def end_all(self) -> None:
        for script in self._project.glob("*.sh"):
            self.end(script.stem)

    def until(self, probe: Callable[[], T | None], awaited: str) -> T:
        """Once a person has taken a hand, it may never come. Otherwise the demo's end is what ends the wait."""
        self.show.awaits(awaited)
        while not self.show.is_steered:
            if found := probe():
                return found
            self.show.pause()
        raise Cut

    def expect(self, name: str, state: str, narration: str | None = None, *, via: Sequence[str] = ()) -> None:
        """It must come to `state/reason` by exactly these states. They are read from events, so no flicker escapes."""
        expected = [*via, state]

        def is_decided() -> bool:
            states = [seen.partition("/")[0] for seen in self._changes(name).values()]
            return states != expected[: len(states)] or len(states) == len(expected)

        self.until(is_decided, f"{name} to be {state}")
        changes = self._changes(name)
        *passed, last = changes.values()
        check = Check(name, expected, [*(seen.partition("/")[0] for seen in passed), last], narration)
        self._checked[name] = max(changes)
        self.checks.append(check)
        if not check.ok:
            raise WrongState(f"{name} should have been {', then '.join(expected)}; it was {', then '.join(check.seen)}")
        self.narrate(name, narration)

    def expect_no_more(self) -> None:
        for name in self._checked:
            if changes := self._changes(name):
                raise WrongState(f"{name} should have stayed as it was; it was {', then '.join(changes.values())}")

    def _changes(self, name: str) -> dict[int, str]:
        events = self.client.events(since=self._checked[name])
        return {
            event["id"]: "/".join(filter(None, (event["state"], event["reason"])))
            for event in events
            if event["session"] == name and event["state"] != event["previous"]
        }


def together(work: Callable[[str], object], names: Collection[str], meanwhile: Callable[[], None]) -> None:
    with ThreadPoolExecutor(len(names)) as pool:
        results = pool.map(work, names)
        meanwhile()
        list(results)
