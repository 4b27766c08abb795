"""Operates the demo's agents as a user would, and checks that roost reports the expected states."""

import os
import signal
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from roost import Client
from roost.core.signals import Json
from roost.demo.progress import Cancelled, DemoProgress
from roost.rehearsal.scratch_machine import ScratchMachine

T = TypeVar("T")
Narrate = Callable[[str, str | None], None]  # takes a session's name, and a caption if there is one

# A permission dialog ignores keys just after it is drawn, so the key is repeated until the dialog closes.
PRESS_AGAIN_AFTER = 0.5


@dataclass(frozen=True)
class StateCheck:
    session: str
    expected: list[str]  # every state since the session's last check; the final one includes its reason
    seen: list[str]
    narration: str | None

    @property
    def ok(self) -> bool:
        return self.seen == self.expected


class WrongState(Exception):
    pass


class Driver:
    def __init__(self, machine: ScratchMachine, client: Client, progress: DemoProgress, narrate: Narrate) -> None:
        self.machine, self.client, self.progress, self.narrate = machine, client, progress, narrate
        self.checks: list[StateCheck] = []
        self._project = machine.folder("home/code/shop")
        self._last_checked_event: dict[str, int] = {}  # by session, the id of the last event that was checked
        self._play_count = 0

    def launch(self, arguments: Mapping[str, Sequence[str]], meanwhile: Callable[[], None] = lambda: None) -> None:
        """Start sessions in parallel. `arguments` has the agent's arguments for each session's name."""
        self.progress.start_waiting(f"{', '.join(arguments)} to start")
        run_in_parallel(
            lambda name: self.client.new(self._project, name=name, args=arguments[name]), arguments, meanwhile
        )
        events = self.client.events()
        for name in arguments:
            self._last_checked_event[name] = next(event["id"] for event in events if event["session"] == name)

    def scripted_prompt(self, words: str, *steps: Json) -> str:
        """Return a prompt to which the model replies with these steps."""
        self._play_count += 1
        return f"{words} ({self.machine.play(str(self._play_count), *steps)})"

    def prompt(self, name: str, words: str, first: Json, *rest: Json) -> None:
        """Send a scripted prompt, and wait until the session's state changes.

        The model's reply is held back until then, because on a busy machine an instant reply would skip `working`.
        """
        shown = self.machine.root / f"{self._play_count}.shown"
        self.client.send(name, self.scripted_prompt(words, first | {"after": str(shown)}, *rest))
        try:
            self.wait_until(lambda: self._changes(name), f"{name} to take its prompt")
        finally:
            shown.touch()

    def allow(self, name: str) -> None:
        asks = self.wait_until(lambda: self.client.show(name)["asks"], f"{name} to take an answer")
        self.client.answer(asks[0], "allow")

    def press(self, name: str, key: str, *, to_close: str | None = None) -> None:
        """Press a key in the agent's terminal. With `to_close`, wait for that text and press until it has gone."""

        def is_shown() -> bool:
            return to_close is not None and to_close in (self.client.read(name, screen=True) or "")

        self.wait_until(lambda: to_close is None or is_shown(), f"{name} to show {to_close!r} and take {key}")
        tmux = self.client.show(name)["tmux"]
        command = ["tmux", "-S", tmux["socket"], "send-keys", "-t", tmux["pane"] or "", key]
        while True:
            subprocess.run(command, env=self.machine.env, capture_output=True)
            self.progress.pause(PRESS_AGAIN_AFTER if to_close else 0)
            if not is_shown():
                return

    def kill(self, name: str) -> None:
        os.kill(self.wait_until(lambda: self.client.show(name)["pid"], f"{name} to run"), signal.SIGKILL)

    def blocking_command(self, name: str) -> str:
        """Return a shell command that runs until `finish_command` is called, so that no scenario depends on timing."""
        script = f"touch {name}.started; until [ -e {name}.ended ]; do sleep 0.1; done\n"
        (self._project / f"{name}.sh").write_text(script)
        return f"sh {name}.sh"

    def wait_for_command(self, name: str) -> None:
        self.wait_until((self._project / f"{name}.started").exists, f"{name}.sh to run")

    def finish_command(self, name: str) -> None:
        (self._project / f"{name}.ended").touch()

    def finish_all_commands(self) -> None:
        for script in self._project.glob("*.sh"):
            self.finish_command(script.stem)

    def wait_until(self, probe: Callable[[], T | None], waiting_for: str) -> T:
        """Poll until `probe` returns a value. Raise `Cancelled` if the demo ends or the user changes a session."""
        self.progress.start_waiting(waiting_for)
        while not self.progress.user_took_over:
            if found := probe():
                return found
            self.progress.pause()
        raise Cancelled

    def expect(self, name: str, state: str, narration: str | None = None, *, via: Sequence[str] = ()) -> None:
        """Check that the session reaches `state` (written `state/reason`) through exactly the states in `via`.

        The states are read from events, so even a brief wrong state is caught.
        """
        expected = [*via, state]

        def is_decided() -> bool:
            states = [seen.partition("/")[0] for seen in self._changes(name).values()]
            return states != expected[: len(states)] or len(states) == len(expected)

        self.wait_until(is_decided, f"{name} to be {state}")
        changes = self._changes(name)
        *passed, last = changes.values()
        check = StateCheck(name, expected, [*(seen.partition("/")[0] for seen in passed), last], narration)
        self._last_checked_event[name] = max(changes)
        self.checks.append(check)
        if not check.ok:
            raise WrongState(f"{name} should have been {', then '.join(expected)}; it was {', then '.join(check.seen)}")
        self.narrate(name, narration)

    def expect_no_changes(self) -> None:
        for name in self._last_checked_event:
            if changes := self._changes(name):
                raise WrongState(f"{name} should have stayed as it was; it was {', then '.join(changes.values())}")

    def _changes(self, name: str) -> dict[int, str]:
        """Return the session's changes of state since its last check, by event id."""
        events = self.client.events(since=self._last_checked_event[name])
        return {
            event["id"]: "/".join(filter(None, (event["state"], event["reason"])))
            for event in events
            if event["session"] == name and event["state"] != event["previous"]
        }


def run_in_parallel(work: Callable[[str], object], names: Collection[str], meanwhile: Callable[[], None]) -> None:
    with ThreadPoolExecutor(len(names)) as pool:
        results = pool.map(work, names)
        meanwhile()
        list(results)
