"""A daemon that dies in the middle of things, a tmux that hangs, and a database that is lost."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from roost.store import damage
from support.driver import drivers
from support.model_steps import bash, call, gate, say
from support.world import Agent, is_running, until

SHELL = r"""
command = ["env", "PS1=ready$ ", "bash", "--norc"]
input = { paste = true }
screen = [{ match = '^ready\$(?P<draft>.*)', state = "idle" }, { match = '^busy$', state = "working" }]
"""


def rewrite(world, **fields):
    """Change the stored session, while no daemon runs."""
    with contextlib.closing(sqlite3.connect(world.paths.database)) as db, db:
        for path, value in fields.items():
            db.execute("UPDATE sessions SET record = json_set(record, ?, ?)", (f"$.{path.replace('__', '.')}", value))


def launches(world):
    return sorted(os.listdir(world.paths.launches))


def panes(world):
    listing = ["tmux", "-S", world.paths.tmux_socket, "list-sessions", "-F", "#{session_name}"]
    return sorted(subprocess.run(listing, capture_output=True, text=True).stdout.split())


def die_at(world, command, *, after):
    """The daemon is killed when it next gives tmux that command, which is carried out first or not at all."""
    tmux, armed = shutil.which("tmux"), world.root / "armed"
    run = f'{tmux} "$@";' if after else ""
    trap = f'case "$*" in *{command}*) rm {armed} 2>/dev/null && {{ {run} kill -9 $PPID; exit; }};; esac'
    world.script("tmux", f'{trap}\nexec {tmux} "$@"')
    armed.touch()


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_stranger_with_the_agents_pid_is_not_heard_or_signalled(world, is_stopped):
    a = world.claude()
    a.answer_to("hello")
    conversation, server = a["conversation"], psutil.Process(int(a.tmux("display", "-p", "#{pid}")))
    world.kill_daemon()
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        status = {"pid": stranger.pid, "sessionId": "the-strangers", "status": "busy"}
        (world.home / ".claude" / "sessions" / f"{stranger.pid}.json").write_text(json.dumps(status))
        rewrite(world, terminal__pid=stranger.pid, facts__pid=stranger.pid, facts__launched_at=time.time() - 60)
        with contextlib.closing(sqlite3.connect(world.paths.database)) as db, db:
            db.execute("UPDATE sessions SET memory = json_set(memory, '$.pid', ?)", (stranger.pid,))
        with world.frozen(stranger.pid) if is_stopped else contextlib.nullcontext():
            assert a.is_("exited", "lost", conversation=conversation)
        assert a.history()[-2:] == ["idle", "exited"]
        world.roost("rm", "--force", "a")
        assert stranger.poll() is None


def test_a_hanging_tmux_leaves_an_unplaced_launch_unknown_until_it_answers(world):
    die_at(world, "new-session", after=True)
    assert world.refusal("new", str(world.folder("work/a")), "--name", "a")["code"] == "daemon_lost"
    server = subprocess.check_output(["tmux", "-S", world.paths.tmux_socket, "display", "-p", "#{pid}"])
    with world.frozen(int(server)):
        assert [(view["state"], view["reason"]) for view in world.client.ls()] == [("unknown", "no_terminal")]
    until(lambda: world.client.show("a")["state"] == "idle")
    assert Agent(world, "a").answer_to("hello") == "ok"


def test_a_hanging_tmux_hides_only_what_the_screen_alone_can_tell(world):
    (world.folder("roost/agents") / "shell.toml").write_text(SHELL)
    world.roost("new", str(world.folder("sh")), "--name", "sh", "--agent", "shell")
    shell, claude = Agent(world, "sh"), world.claude()
    shell.send(f"echo busy; {gate('job')}")
    shell.enters("job")
    shell.becomes("working")
    with world.frozen(int(shell.tmux("display", "-p", "#{pid}"))):
        until(lambda: shell.is_("unknown", "no_terminal"), timeout=90)
        assert claude.is_("idle")
        shell.open("job")
    shell.becomes("idle")


def test_a_launch_that_never_reached_tmux_is_lost_and_keeps_no_environment(world):
    die_at(world, "new-session", after=False)
    assert (
        world.refusal("new", str(world.folder("work/a")), "--name", "a", env={"KEY": "hush"})["code"] == "daemon_lost"
    )
    assert [(view["state"], view["reason"]) for view in world.client.ls()] == [("exited", "lost")]
    assert not [path for path in Path(world.paths.launches).rglob("*") if path.is_file() and "hush" in path.read_text()]
    world.roost("rm", "a")
    assert world.claude().answer_to("hello") == "ok"


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize("after", [False, True])
def test_a_resume_that_is_cut_off_keeps_the_conversation_and_leaves_one_launch(world, after):
    die_at(world, "nothing-yet", after=False)
    a = world.claude()
    a.answer_to("remember this")
    world.roost("stop", "a")
    die_at(world, "new-session", after=after)
    world.roost("resume", "a", status=1)
    if not after:
        a.becomes("exited", "lost")
        world.roost("resume", "a")
    a.answer_to("hello")
    assert "remember this" in world.heard()
    until(lambda: len(launches(world)) == 1 and panes(world) == launches(world))


def test_a_stop_that_was_recorded_is_carried_out_by_the_next_daemon(world):
    a = world.claude()
    world.kill_daemon()
    rewrite(world, facts__stopping=1)
    a.becomes("exited", "stopped")


def test_a_removal_that_is_cut_off_is_finished_by_the_next_daemon(world):
    die_at(world, "kill-session", after=False)
    world.claude()
    assert world.refusal("rm", "--force", "a")["code"] == "daemon_lost"
    assert world.client.ls() == []
    until(lambda: launches(world) == panes(world) == [])


@pytest.mark.real_cli("claude")
def test_a_corrupt_database_is_set_aside_and_its_sessions_come_back(world):
    world.env["KEY"] = "hush"
    a, b, _ = world.claude(allow="Bash"), world.claude("b"), world.claude("removed")
    b.answer_to("remember this")
    world.roost("stop", "b")
    world.roost("rm", "--force", "removed")
    a.send(world.play("p", call(bash(gate("tool"))), call(bash("roost ls >listed")), say("Done")))
    a.enters("tool")
    pid, last_event, daemon = a["pid"], world.client.events()[-1]["id"], psutil.Process(world.daemon_pid())
    world.roost("daemon", "stop")
    until(lambda: not is_running(daemon))
    with open(world.paths.database, "r+b") as file:
        file.write(b"garbage!" * 1024)
    damaged = Path(world.paths.database).read_bytes()

    assert {view["name"]: view["state"] for view in world.client.ls()} == {"a": "working", "b": "exited"}
    (aside,) = Path(world.paths.path).glob("roost.db.corrupt-*[0-9]")
    assert aside.read_bytes() == damaged
    check = next(check for check in world.json("doctor", status=1) if check["name"] == "database")
    assert (check["ok"], str(aside) in check["detail"]) == (False, True)
    a.open("tool")
    a.becomes("idle", pid=pid, last_answer="Done")
    assert (world.client.events(since=last_event)[-1]["state"], b.turns()[0]["prompt"]) == ("idle", "remember this")
    assert "working" in (a.folder / "listed").read_text()  # its token still holds
    assert not [path for path in Path(world.paths.launches).glob("*/session.json") if "hush" in path.read_text()]
    world.roost("resume", "b")
    b.answer_to("hello")
    assert "remember this" in world.heard()


@pytest.mark.real_cli("pi")
def test_an_exited_session_resumes_without_its_database_by_what_was_learnt_after_its_launch(world):
    a = world.start(drivers()["pi"])
    a.answer_to("remember the heron")
    world.client.stop("a")
    world.kill_daemon()
    for path in Path(world.paths.path).glob("roost.db*"):
        path.unlink()
    world.client.resume("a")
    a.answer_to("which bird")
    assert "heron" in world.heard()


def test_corruption_under_a_running_daemon_ends_it_and_the_next_recovers(world):
    a = world.claude()
    daemon = psutil.Process(world.daemon_pid())
    spoil = "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = 'CREATE nonsense' WHERE name = 'evidence'"
    with contextlib.closing(sqlite3.connect(world.paths.database, timeout=40)) as db:
        db.executescript(f"{spoil}; PRAGMA schema_version = 1000")
    a.type("hello")
    until(lambda: not is_running(daemon))
    assert os.path.exists(world.paths.api_socket), "or waits and the service would take this for a stop"
    assert a.answer_to(world.play("p", say("Back"))) == "Back"


def test_a_large_database_is_checked_once_the_daemon_serves_and_set_aside_by_the_next(world):
    a = world.claude()
    world.kill_daemon()
    with contextlib.closing(sqlite3.connect(world.paths.database)) as db:
        db.execute("INSERT INTO slack_heard VALUES (?, 0, NULL)", ("x" * damage.MAX_BYTES_CHECKED_AT_START,))
        db.commit()
    with open(world.paths.database, "r+b") as file:
        file.seek(damage.MAX_BYTES_CHECKED_AT_START)
        file.write(b"\xff" * 8192)
    log = Path(world.paths.log)
    # Not by a command, which would start the next one too if this one ended first.
    subprocess.run([sys.executable, "-P", "-m", "roost.serve"], env=world.env, stdout=subprocess.PIPE, check=True)
    until(lambda: "the next daemon will set it aside" in log.read_text())
    until(lambda: world.json("daemon", "status", status=None).get("pid", 0) is None)
    assert a.answer_to(world.play("p", say("Back"))) == "Back"
    assert len(damage.quarantined(world.paths.database)) == 1


def test_a_daemon_prunes_when_it_starts(world):
    a = world.claude()
    world.kill_daemon()
    with contextlib.closing(sqlite3.connect(world.paths.database)) as db, db:
        db.execute("UPDATE events SET record = json_set(record, '$.at', 0)")
    until(lambda: "starting" not in a.history())
    assert a.is_("idle")
