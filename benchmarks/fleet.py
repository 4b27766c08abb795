"""A daemon with many agents, each in its own repository and with one finished turn."""

import contextlib
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

from roost.agents.claude.demo import ASKING, STAND_IN
from support import programs
from support.model_steps import say
from support.projects import new_checkout
from support.world import Agent, World

from .recorders import AgentRecorder, EventRecorder

SPINNER_FRAME = 0.1
_SAVE_CURSOR = b"\x1b7"


class Fleet(World):
    """Lag and delivery are measured on `subject`.

    It is always the real Claude Code, which also loads the MCP server.
    """

    def __init__(self, *, real, stand_ins):
        super().__init__(programs.installed())
        self.configure(f"alerts.desktop = false\nprofiles.stand-in.command = {json.dumps(STAND_IN)}\n")
        self.signals = AgentRecorder(self)
        self._other_profiles = [None] * (real - 1) + ["stand-in"] * stand_ins

    def launch(self):
        self._greeting = self.play("greeting", say("hello"))
        self.subject = self.add_agent("subject", None, "--settings", json.dumps(self.signals.settings))
        self.events = EventRecorder(self.client, self.subject.name)
        with ThreadPoolExecutor(4) as pool:
            self.others = list(
                pool.map(self.add_agent, (f"agent-{n}" for n in range(len(self._other_profiles))), self._other_profiles)
            )
        self.daemon = psutil.Process(self.daemon_pid())
        self.tmux = psutil.Process(int(self.subject.tmux("display", "-p", "#{pid}")))

    def add_agent(self, name, profile, *args):
        folder = new_checkout(self.root / "work" / name).path
        self.client.new(folder, name=name, profile=profile, args=[*ASKING, *args], trust=True)
        agent = Agent(self, name)
        agent.answer_to(self._greeting)
        return agent

    @contextlib.contextmanager
    def working(self, agents):
        """Keep agents in a long turn.

        A stand-in has no animated spinner, so a thread writes to its terminal instead.
        """
        prompt = self.play("thinking", {"wait": 3600, "say": "never"})
        for agent in agents:
            agent.send(prompt)
        terminals = []
        for agent in agents:
            agent.becomes("working")
            path = agent.tmux("display", "-p", "-t", agent.pane, "#{pane_tty}").strip()
            terminals.append(os.open(path, os.O_WRONLY | os.O_NOCTTY))
        over = threading.Event()
        spinner = threading.Thread(target=_spin, args=(terminals, over))
        spinner.start()
        try:
            yield
        finally:
            over.set()
            spinner.join()
            for terminal in terminals:
                os.close(terminal)

    @contextlib.contextmanager
    def open_waits(self, count):
        """Hold `count` waits open, spread over the sessions, for a state that none of them reaches."""
        names = [agent.name for agent in (self.subject, *self.others)]
        with contextlib.ExitStack() as stack:
            connections = [stack.enter_context(self.open_wait(names[n % len(names)], "failed")) for n in range(count)]
            self.client.ls()
            yield
            for connection in connections:
                with contextlib.suppress(BlockingIOError):
                    raise AssertionError(f"a wait ended: {connection.recv(1000, socket.MSG_DONTWAIT)}")

    def open_wait(self, name, state):
        body = json.dumps({"names": [name], "until": [state]})
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(self.paths.api_socket)
        head = f"POST /v1/wait HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall((head + body).encode())
        return connection


@contextlib.contextmanager
def launched(*, real=1, stand_ins=0):
    with Fleet(real=real, stand_ins=stand_ins) as fleet:
        fleet.launch()
        yield fleet
        fleet.client.rm(fleet.subject.name, force=True)  # ends its event recorder, which would restart the daemon


def _spin(terminals, over):
    while not over.wait(SPINNER_FRAME):
        for terminal in terminals:
            os.write(terminal, _SAVE_CURSOR)
