"""Many senders, a few real agents, a loaded machine, and permission prompts that open at any moment.

The seed fixes what is sent to whom, every delay and every verdict. How they interleave is up to the machine.
"""

import contextlib
import os
import random
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from support.model_steps import bash, call, say, subagent
from support.soak_audit import Prompt, Record
from support.world import ignoring

AGENTS = ("a", "b", "c", "d")
# A subagent's prompt is drawn only for someone at the terminal, and only a drawn prompt can take a stray key.
ATTACHED = ("a", "b", "c")
SENDERS = 8
ASKERS = ("nobody", "agent", "subagent", "nobody", "nobody")
# Each of these would answer a prompt, were it taken for keys.
WORDS = ("1", "2", "y", "yes", "\n1", "\ny", "Enter", "é", "日本語")
_SPIN = "import sys, time\nend = time.monotonic() + float(sys.argv[1])\nwhile time.monotonic() < end: pass"


@dataclass(frozen=True)
class Errand:
    prompt: Prompt
    asker: str  # who wants to run a command
    send_after: float
    ask_after: float
    answer_after: float
    verdict: str


def planned(count, seed):
    dice = random.Random(seed)
    return [
        Errand(
            Prompt(number, dice.choice(AGENTS), " ".join(dice.choices(WORDS, k=dice.randint(1, 8)))),
            ASKERS[number % len(ASKERS)],
            send_after=dice.uniform(0, 1.5),
            ask_after=dice.uniform(0, 3),
            answer_after=dice.uniform(0, 1),
            verdict=dice.choice(("allow", "deny", "deny")),
        )
        for number in range(count)
    ]


@contextlib.contextmanager
def loaded_cpu(at_most):
    """A busy loop for each core. They end by themselves, should this process be killed."""
    with contextlib.ExitStack() as stack:
        for _ in range(os.cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", _SPIN, str(at_most)]))
            stack.callback(spinner.kill)
        yield


class Soak:
    def __init__(self, world, count, seed):
        self.world, self.client, self.errands = world, world.client, planned(count, seed)
        self._answers, self._allowed = {}, set()
        self._effects = world.folder("work/effects")
        self._over = threading.Event()

    def run(self, limit, *, loads_cpu=True):
        """Whatever is not done within `limit` seconds shows in the audit as lost or unanswered."""
        for errand in self.errands:
            self._write_plays(errand)
        for name in AGENTS:
            agent = self.world.claude(name)
            if name in ATTACHED:
                self.world.terminal("attach", name)
                agent.becomes("idle", attached=True)
        deadline = time.monotonic() + limit
        load = loaded_cpu(limit) if loads_cpu else contextlib.nullcontext()
        with load, ThreadPoolExecutor(SENDERS + len(AGENTS)) as pool:
            people = [pool.submit(self._answer_asks, name) for name in AGENTS]
            try:
                list(pool.map(lambda first: self._send_all(self.errands[first::SENDERS], deadline), range(SENDERS)))
                with ignoring("timeout"):
                    self.client.wait(*AGENTS, until=["idle"], timeout=_left(deadline))
            finally:
                self._over.set()
            for person in people:
                person.result()
        ran = {int(path.name.removeprefix("ran-")) for path in self._effects.iterdir()}
        prompts = [errand.prompt for errand in self.errands]
        return Record(prompts, self.world.requests(), self._answers, self._allowed, ran)

    def asks(self):
        """How often each kind of asker was seen to ask, since a soak without prompts would prove little."""
        asked = {event["subject"] for event in self.client.events(since=0, kinds=["ask"])}
        askers = {_number(ask): "subagent" if ask["subagent"] else "agent" for ask in map(self.client.ask, asked)}
        return {asker: list(askers.values()).count(asker) for asker in ("agent", "subagent")}

    def _write_plays(self, errand):
        number = errand.prompt.number
        command = bash(f"touch {self._effects}/ran-{number}")
        steps = []
        if errand.asker == "agent":
            steps = [call(command, wait=errand.ask_after / 10)]
        elif errand.asker == "subagent":
            side_job = self.world.play(f"side-{number}", call(command, wait=errand.ask_after), say("side job done"))
            steps = [call(subagent(side_job))]
        self.world.play(f"prompt-{number}", *steps, say(errand.prompt.answer))

    def _send_all(self, errands, deadline):
        with ignoring("timeout"):
            for errand in errands:
                if self._over.wait(errand.send_after):
                    return
                message = self.client.send(errand.prompt.agent, errand.prompt.text)
                self._answers[errand.prompt.number] = self._ended(message, deadline)["answer"]

    def _ended(self, message, deadline):
        """A wait also returns when the turn needs input, and is then picked up again."""
        while (message := self.client.wait_message(message["id"], timeout=_left(deadline)))["ended_at"] is None:
            if self._over.wait(0.1) or not _left(deadline):
                break
        return message

    def _answer_asks(self, name):
        """Be the person at the feed, who takes a while, and in that while senders keep sending."""
        while not self._over.wait(0.1):
            for ask in self.client.feed():
                if ask["session"] != name or (number := _number(ask)) is None:
                    continue
                errand = self.errands[number]
                self._over.wait(errand.answer_after)
                if errand.verdict == "allow" and not (self._effects / f"ran-{number}").exists():
                    self._allowed.add(number)
                with ignoring("too_late", "not_taken"):  # one that is still open comes round again
                    self.client.answer(ask["id"], errand.verdict)


def _number(ask):
    found = re.search(r"/ran-(\d+)", ask["detail"])
    return found and int(found[1])


def _left(deadline):
    return max(0, deadline - time.monotonic())
