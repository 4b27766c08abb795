"""The daemon: one for each home, and no agent depends on it."""

import json
import os
import select
import signal
import socket
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from roost.system import processes
from support.model_steps import bash, call, gate, say
from support.world import is_running, until


def daemons(world):
    """Find them by their command line, which a test has only if it is marked `cold_start`."""

    def is_one(process):
        try:
            return "roost.serve" in process.cmdline() and process.environ()["ROOST_HOME"] == world.paths.path
        except psutil.Error:
            return False

    return [process.pid for process in psutil.process_iter() if is_one(process)]


def http(world, request):
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(40)
    link.connect(world.paths.api_socket)
    link.sendall(request.replace("\n", "\r\n").encode())
    with link:
        return link.makefile()


def get(world, path):
    with http(world, f"GET {path} HTTP/1.0\n\n") as response:
        return json.loads(response.read().partition("\n\n")[2])


@pytest.mark.cold_start
def test_ten_racing_commands_start_one_daemon(world):
    racers = [world.spawn("daemon", "start", "--json") for _ in range(10)]
    pids = {json.loads(racer.communicate()[0])["pid"] for racer in racers}
    assert list(pids) == daemons(world)
    assert stat.S_IMODE(os.stat(world.paths.path).st_mode) == 0o700


@pytest.mark.cold_start
def test_status_and_stop_start_no_daemon(world):
    assert world.json("daemon", "status", status=1)["pid"] is None
    world.roost("daemon", "stop")
    assert daemons(world) == []


@pytest.mark.real_cli("claude")
def test_agents_run_on_without_a_daemon_and_their_turns_are_not_missed(world):
    a = world.claude(allow="Bash")
    pid, daemon = a["pid"], psutil.Process(world.daemon_pid())
    world.roost("daemon", "stop")
    until(lambda: not is_running(daemon))
    for word in (words := ("First", "Second", "Third", "Fourth", "Fifth")):
        a.type(world.play(word, say(f"{word} answer")))
        a.sees(f"{word} answer")
        a.loses("esc to interrupt")
    assert "hook" not in a.screen().lower()
    a.becomes("idle", "finished", pid=pid)
    assert [(turn["origin"], turn["answer"]) for turn in a.turns()] == [("typed", f"{x} answer") for x in words]


@pytest.mark.real_cli("claude")
def test_a_frozen_daemon_stalls_no_agent(world):
    a = world.claude(allow="Bash")
    with world.frozen(world.daemon_pid()):
        a.type(world.play("p", call(bash("touch made")), say("All done")))
        a.sees("All done")
    a.becomes("idle", "finished", last_answer="All done")


def test_a_wait_rides_through_a_crash(world):
    a = world.claude(allow="Bash")
    waiter = world.spawn("send", "a", world.play("p", call(bash(gate("tool"))), say("Done")), "--wait")
    a.enters("tool")
    world.kill_daemon()
    a.open("tool")
    assert (waiter.communicate()[0], waiter.returncode) == ("Done\n", 0)


@pytest.mark.parametrize("end", ["crash", "stop"])
@pytest.mark.cold_start
def test_a_command_that_its_daemon_never_read_starts_another_after_a_crash_but_not_a_stop(world, end):
    world.kill_daemon()
    os.unlink(world.paths.api_socket)
    with socket.socket(socket.AF_UNIX) as dying:
        dying.bind(world.paths.api_socket)
        dying.listen()
        command = world.spawn("daemon", "start", "--json")
        until(lambda: select.select([dying], [], [], 0)[0], "the command connects")
        if end == "stop":
            os.unlink(world.paths.api_socket)
    said = json.loads(command.communicate()[0])
    if end == "crash":
        assert [said["pid"]] == daemons(world)
    else:
        assert (said["error"]["code"], daemons(world)) == ("daemon_lost", [])


@pytest.mark.real_cli("claude")
def test_agents_that_vanished_with_tmux_are_lost(world):
    a = world.claude()
    a.answer_to(world.play("p", say("Kept for later")))
    a.records("Kept for later")
    server = psutil.Process(int(a.tmux("display", "-p", "#{pid}")))
    world.kill_daemon()
    processes.send_signal([*server.children(recursive=True), server], signal.SIGKILL)
    a.becomes("exited", "lost")
    assert [session["state"] for session in world.json("resume", "--all")] == ["idle"]


def test_a_failed_capture_keeps_the_last_verdict(world):
    a = world.claude(trusted=False)
    server = int(a.tmux("display", "-p", "#{pid}"))
    with world.frozen(server):
        world.kill_daemon()
        assert "did not finish" in world.roost("explain", "a").stdout
        assert a.is_("needs_input", "trust")


def test_hostile_files_corrupt_no_state(world):
    a = world.claude()
    a.answer_to(world.play("p", say("Done")))
    spool = Path(world.paths.spool, f"{os.listdir(world.paths.launches)[0]}.{a['pid']}")
    stop = next(
        line["data"] for line in world.client.trace("a", redact=False) if "last_assistant_message" in line["data"]
    )
    payloads = [
        json.dumps(stop),
        json.dumps({"hook_event_name": "FromTheFuture"}),
        json.dumps({"hook_event_name": ["Stop"], "prompt_id": {}, "transcript_path": 7}),
        json.dumps({"hook_event_name": "SubagentStop", "agent_id": "\ud800", "transcript_path": "/a/b/c/\0"}),
        json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "x" * 33 * 2**20}),
        "[" * 100_000,
        '{"hook_event_name": "Sto',
    ]
    for number, payload in enumerate(payloads):
        Path(f"{spool}.{number}.hook").write_text(payload)
    status = world.home / ".claude" / "sessions" / f"{a['pid']}.json"
    whole = status.read_text()
    for torn in ("", whole[:40], whole + 'dle"}', "[]"):
        status.write_text(torn)
        a.stays("idle", "finished", seconds=0.3)
    until(lambda: not list(Path(world.paths.spool).glob("*.hook")))
    assert a.answer_to(world.play("q", say("Still here"))) == "Still here"
    assert a.history() == ["starting", "idle", "working", "idle", "working", "idle"]


def test_the_api_is_what_the_command_line_prints(world):
    world.claude()
    until(lambda: get(world, "/v1/sessions") == world.json("ls"))
    until(lambda: get(world, "/v1/sessions/a") == world.json("show", "a"))
    assert get(world, "/v1/sessions/b")["error"]["code"] == "unknown_session"
    described = get(world, "/v1/openapi.json")["components"]["schemas"]["Session"]["properties"]
    assert described.keys() == world.json("show", "a").keys()


def test_events_can_be_listed_followed_and_resumed(world):
    a = world.claude()
    first, ready = world.json("events")
    assert [(e["previous"], e["state"], bool(e["cause"])) for e in (first, ready)] == [
        (None, "starting", True),
        ("starting", "idle", True),
    ]
    assert world.json("events", "--since", str(first["id"])) == [ready]
    follower = world.spawn("events", "--follow", "--json", "--since", str(first["id"]))
    assert json.loads(follower.stdout.readline()) == ready
    world.kill_daemon()
    a.answer_to("hello")
    assert [json.loads(follower.stdout.readline())["state"] for _ in range(2)] == ["working", "idle"]
    request = f"GET /v1/events HTTP/1.0\nAccept: text/event-stream\nLast-Event-ID: {ready['id']}\n\n"
    with http(world, request) as stream:
        frame = next(line for line in stream if line.startswith("data: "))
    assert json.loads(frame[6:])["state"] == "working"


def test_a_waiter_that_disconnects_is_freed(world):
    world.claude()
    daemon = psutil.Process(world.daemon_pid())

    def connections():
        return sum(link.laddr == world.paths.api_socket for link in daemon.net_connections("unix")) - 1

    waiters = [world.spawn("wait", "a", "--until", "exited"), world.spawn("events", "--follow")]
    until(lambda: connections() == 2)
    for waiter in waiters:
        waiter.kill()
    until(lambda: connections() == 0)


def test_the_shell_completes_commands_and_session_names(world):
    world.claude("alpha")
    script = (
        'eval "$(roost completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _python_argcomplete roost; echo $COMPREPLY'
    )

    def completed(line):
        return subprocess.run(["bash", "-c", script, "-", line], env=world.env, capture_output=True, text=True).stdout

    assert [completed("roost interr"), completed("roost send al")] == ["interrupt\n", "alpha\n"]
