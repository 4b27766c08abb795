"""What `roost resume` brings back, and for which sessions."""

import contextlib
import signal
import threading
from argparse import Namespace
from pathlib import Path

import psutil
import pytest

from roost.cli import sessions
from support import programs
from support.driver import drivers
from support.world import Agent, throughout, until

DRIVERS = {driver.name: driver for driver in drivers()}


def started(world, agent):
    if agent not in programs.installed():
        pytest.skip(f"{agent} is not installed: `make test` installs it when npm is there")
    return world.start(DRIVERS[agent])


def shell_above(a):
    return psutil.Process(int(a.tmux("display", "-p", "-t", a.pane, "#{pane_pid}")))


def test_the_latest_conversation_returns_with_its_folder_arguments_and_profile_and_no_secret_is_kept(w):
    w.configure('[alerts]\ndesktop = false\n[profiles.work]\nargs = ["--verbose"]\nenv = { OF_PROFILE = "hush-one" }')
    w.env["OF_CALLER"] = "hush-two"
    a = w.claude("a", "--model", "sonnet", options=["--profile", "work"])
    a.answer_to("remember the word heron")
    a.send("/clear", command=True)
    a.answer_to("remember the word egret")
    assert w.json("adopt") == []
    w.roost("stop", "a")
    w.roost("resume", "a", env={"OF_CALLER": "hush-three", "CLAUDE_CONFIG_DIR": str(w.folder("another"))})
    Agent(w, "a").answer_to("which word was it")
    assert ["heron" in w.heard(), "egret" in w.heard()] == [False, True]
    process = psutil.Process(a["pid"])
    assert (process.cwd(), {"--verbose", "sonnet"} <= set(process.cmdline())) == (str(a.folder), True)
    assert [process.environ()[name] for name in ("OF_PROFILE", "OF_CALLER")] == ["hush-one", "hush-three"]
    assert w.json("adopt") == []
    w.roost("daemon", "stop")
    files = [path for path in Path(w.paths.path).rglob("*") if path.is_file() and path.name != "config.toml"]
    assert [path for path in files if b"hush-" in path.read_bytes()] == []


def test_pi_returns_to_its_config_folder(bare):
    second = (bare.home / ".pi").rename(bare.home / "second") / "agent"
    bare.env["PI_CODING_AGENT_DIR"] = str(second)
    started(bare, "pi").answer_to("remember the word heron")
    del bare.env["PI_CODING_AGENT_DIR"]
    bare.roost("stop", "a")
    bare.roost("resume", "a")
    Agent(bare, "a").answer_to("which word was it")
    assert "heron" in bare.heard()


@pytest.mark.parametrize("agent", DRIVERS)
def test_all_takes_an_agent_that_a_shutdown_ended(bare, agent):
    started(bare, agent).answer_to("hello")
    for number in (signal.SIGTERM, signal.SIGHUP):
        a = Agent(bare, "a")
        shell = shell_above(a)
        for process in shell.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        a.becomes("exited")
        assert [session["name"] for session in bare.json("resume", "--all")] == ["a"]


def test_all_leaves_those_that_ended_on_purpose_and_one_refusal_stops_no_other(w):
    agents = {name: w.claude(name) for name in ("quit", "stopped", "empty", "killed")}
    for name in ("quit", "stopped", "killed"):
        agents[name].answer_to("hello")
    agents["quit"].type("/exit")
    w.roost("stop", "stopped")
    for name in ("empty", "killed"):
        psutil.Process(agents[name]["pid"]).kill()
    for a in agents.values():
        a.becomes("exited")
    assert "[nothing_to_resume]" in w.roost("resume", "--all", status=1).stderr
    assert [session["name"] for session in w.client.ls() if session["state"] != "exited"] == ["killed"]
    assert "[session_live]" in w.roost("resume", "killed", status=1).stderr
    agents["quit"].folder.rmdir()
    assert "[bad_folder]" in w.roost("resume", "quit", status=1).stderr


def test_only_a_few_start_at_a_time():
    begun, go_on = [], threading.Event()

    def resume(name):
        begun.append(name)
        go_on.wait()
        return {"name": name, "held": 0, "goal": None}

    args = Namespace(names=list("abcdefga"), all=False, json=True)
    (command := threading.Thread(target=sessions.resume, args=(Namespace(resume=resume), args))).start()
    try:
        until(lambda: len(begun) >= 3)
        throughout(lambda: len(begun) == 3, lambda: begun, 0.3)
    finally:
        go_on.set()
        command.join()
    assert sorted(begun) == list("abcdefg")
