"""What a command takes, and what the daemon uses while nothing happens."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

from support import programs
from support.plays import say
from support.world import World

from .figure import Figure, milliseconds

LS = (Path(sys.executable).with_name("roost"), "ls", "--json")
BARE_PYTHON = (sys.executable, "-c", "pass")
AGENTS = 4
PAIRS, STARTS = 100, 10
# The kernel counts CPU time in steps of 10 ms, which over a window is 0.1% of a core.
WINDOWS, WINDOW = 3, 10
SETTLING = 3


def ls():
    with _resting_agents() as world:
        _timed(world, LS)  # which compiles what it imports
        pairs = [(_timed(world, LS), _timed(world, BARE_PYTHON)) for _ in range(PAIRS)]
    yield Figure("roost ls --json", "ms", [own for own, _ in pairs])
    yield Figure("python -c pass", "ms", [bare for _, bare in pairs])
    yield Figure("one over the other", "x", [own / bare for own, bare in pairs], median_at_most=4)


def start():
    with World({}) as world:
        times = []
        for _ in range(STARTS):
            times.append(_timed(world, LS))
            world.client.daemon_stop()
    yield Figure("first command, with no daemon", "ms", times)


def rest():
    with _resting_agents() as world:
        daemon, shares, sizes = psutil.Process(world.daemon_pid()), [], []
        time.sleep(SETTLING)
        for _ in range(WINDOWS):
            before = _cpu_seconds(daemon)
            time.sleep(WINDOW)
            shares.append(100 * (_cpu_seconds(daemon) - before) / WINDOW)
            sizes.append(daemon.memory_info().rss / 2**20)
    yield Figure(f"daemon CPU, {AGENTS} idle agents", "%", shares)
    yield Figure(f"daemon memory, {AGENTS} idle agents", "MiB", sizes)


@contextlib.contextmanager
def _resting_agents():
    with World(programs.installed()) as world:
        prompt = world.play("greeting", say("hello"))
        for number in range(AGENTS):
            world.claude(f"agent-{number}").answer_to(prompt)
        yield world


def _timed(world, command):
    began = time.perf_counter()
    subprocess.run(command, env=world.env, stdout=subprocess.DEVNULL, check=True)
    return milliseconds(began, time.perf_counter())


def _cpu_seconds(process):
    """With that of the commands that it ran, such as tmux."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system
