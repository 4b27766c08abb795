"""`roost demo`, run as a person would, by someone whose own home is a scratch machine's."""

import contextlib
import json
import os
import re
import shlex
import signal
from pathlib import Path

import psutil
import pytest

from roost.agents.claude.demo import STAND_IN
from support.world import is_running

RUN_STAND_IN = f'exec {shlex.join(STAND_IN)} "$@"'
STORIES = {
    "api": "needs_input/trust starting idle/new working needs_input/permission working idle/interrupted",
    "web": "idle/new working needs_input/permission working idle/finished working exited/crashed",
    "docs": "idle/new working background/shell working idle/finished",
    "tests": "idle/new working failed/server",
}
SCRATCH = re.compile(r"happens in (/\S+),")


@pytest.fixture(params=["real", "stand-in"])
def cast(request):
    """A machine, and the arguments that make the demo use that kind of agent on it."""
    is_real = request.param == "real"
    return request.getfixturevalue("w" if is_real else "bare"), () if is_real else ("--stand-in",)


def assert_gone(folder):
    assert not os.path.exists(folder)
    left = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if is_running(process) and folder in " ".join([process.cwd(), *process.cmdline(), *own_home(process)]):
                left.append(process.cmdline())
    assert left == []


def own_home(process):
    """The daemon's folder is `/`, and its command line names no home."""
    return [process.environ().get("ROOST_HOME", "")] if "roost.serve" in process.cmdline() else []


def files(world):
    return {path: path.stat().st_mtime_ns for path in world.root.rglob("*")}


def test_every_state_is_what_it_should_be_and_nothing_is_left(cast):
    world, args = cast
    world.configure("not [valid")
    before = files(world)
    report = world.json("demo", *args)
    assert (report["ok"], report["stand_in"]) == (True, bool(args))
    for name, story in STORIES.items():
        assert [state for c in report["checks"] if c["session"] == name for state in c["seen"]] == story.split()
    assert_gone(report["folder"])
    assert files(world) == before


def test_a_terminal_shows_one_table_that_changes(cast):
    world, args = cast
    terminal = world.terminal("demo", *args)
    terminal.sees("api    working      -            agent")  # for as long as its migration runs
    terminal.sees("back with status")
    screen = terminal.screen()
    assert "back with status 0" in screen
    assert ("a stand-in for Claude Code" if args else "the real Claude Code") in screen
    assert re.findall(r"(?m)^[> ] (\w+) +(\w+) +(\w+) ", screen.partition("BEFORE")[2]) == [
        ("api", "idle", "interrupted"),
        ("web", "exited", "crashed"),
        ("docs", "idle", "finished"),
        ("tests", "failed", "server"),
    ]
    assert screen.count("BEFORE") == 1
    assert_gone(SCRATCH.search(screen)[1])


def test_without_the_agent_or_a_terminal_a_stand_in_gives_plain_lines(bare):
    (bare.bin / "claude").unlink(missing_ok=True)
    said = bare.roost("demo", env={"PATH": str(bare.bin)}).stdout
    assert "a stand-in for Claude Code, which is not on PATH" in said
    assert re.search(r"docs +background \(shell\)\n +# Its turn is over", said)
    assert "\x1b" not in said


def test_a_launcher_finds_its_interpreter_on_the_users_path(bare):
    interpreter = bare.script("runtime", f"shift; {RUN_STAND_IN}")
    bare.script("claude", "").write_text(f"#!/usr/bin/env {interpreter.name}\n")
    report = bare.json("demo")
    assert (report["ok"], report["stand_in"]) == (True, False)


def test_an_agent_that_needs_the_users_home_gives_way_to_the_stand_in(bare):
    bare.script("claude", f'[ "$HOME" = {bare.home} ]')
    assert "does not run in a scratch home" in bare.roost("demo").stdout


def test_a_wrong_state_fails_the_demo_and_is_named(bare):
    trusting = json.dumps({"projects": {"/": {"hasTrustDialogAccepted": True}}})
    bare.script("claude", f"echo '{trusting}' >~/.claude.json; {RUN_STAND_IN}")
    done = bare.roost("demo", status=1)
    assert "api should have been needs_input/trust; it was idle/new" in done.stderr
    assert_gone(SCRATCH.search(done.stdout)[1])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize("moment", ["happens in", "Approved in its own terminal"])
def test_a_signal_leaves_nothing(bare, number, moment):
    demo, said = bare.spawn("demo", "--stand-in"), ""
    while moment not in said:
        said += (line := demo.stdout.readline())
        assert line, said + demo.stderr.read()
    demo.send_signal(number)
    assert (demo.communicate()[1], demo.returncode) == ("", 128 + number)
    assert_gone(SCRATCH.search(said)[1])


def test_ctrl_c_leaves_nothing_and_gives_the_cursor_back(cast):
    world, args = cast
    terminal = world.terminal("demo", *args)
    terminal.sees("BEFORE")
    folder = SCRATCH.search(terminal.screen())[1]
    assert Path(folder).is_dir()
    terminal.keys("C-c")
    terminal.sees("back with status 130")
    assert terminal.tmux("display", "-p", "#{cursor_flag}") == "1\n"
    assert_gone(folder)
