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
from support import programs
from support.driver import drivers
from support.plays import bash, call, gate, say
from support.projects import use_stand_in
from support.world import Agent, is_running, until

SHELL = r"""
command = ["env", "PS1=ready$ ", "bash", "--norc"]
input = { paste = true }
screen = [{ match = '^ready\$(?P<draft>.*)', state = "idle" }, { match = '^busy$', state = "working" }]
"""


@pytest.fixture
def w(bare):
    use_stand_in(bare)
    return bare


@pytest.fixture
def real(bare):
    """The stand-in cannot resume."""
    if "claude" not in programs.installed():
        pytest.skip("Claude Code is not installed: `make test` installs it when npm is there")
    return bare


def rewrite(w, **fields):
    """Change the stored session, while no daemon runs."""
    with contextlib.closing(sqlite3.connect(w.paths.database)) as db, db:
        for path, value in fields.items():
            db.execute("UPDATE sessions SET record = json_set(record, ?, ?)", (f"$.{path.replace('__', '.')}", value))


def launches(w):
    return sorted(os.listdir(w.paths.launches))


def panes(w):
    listing = ["tmux", "-S", w.paths.tmux_socket, "list-sessions", "-F", "#{session_name}"]
    return sorted(subprocess.run(listing, capture_output=True, text=True).stdout.split())


def die_at(w, command, *, after):
    """The daemon is killed when it next gives tmux that command, which is carried out first or not at all."""
    tmux, armed = shutil.which("tmux"), w.root / "armed"
    run = f'{tmux} "$@";' if after else ""
    trap = f'case "$*" in *{command}*) rm {armed} 2>/dev/null && {{ {run} kill -9 $PPID; exit; }};; esac'
    w.script("tmux", f'{trap}\nexec {tmux} "$@"')
    armed.touch()


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_stranger_with_the_agents_pid_is_not_heard_or_signalled(w, is_stopped):
    a = w.claude()
    a.answer_to("hello")
    conversation, server = a["conversation"], psutil.Process(int(a.tmux("display", "-p", "#{pid}")))
    w.kill_daemon()
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        status = {"pid": stranger.pid, "sessionId": "the-strangers", "status": "busy"}
        (w.home / ".claude" / "sessions" / f"{stranger.pid}.json").write_text(json.dumps(status))
        rewrite(w, terminal__pid=stranger.pid, facts__pid=stranger.pid, facts__launched_at=time.time() - 60)
        with contextlib.closing(sqlite3.connect(w.paths.database)) as db, db:
            db.execute("UPDATE sessions SET memory = json_set(memory, '$.pid', ?)", (stranger.pid,))
        with w.frozen(stranger.pid) if is_stopped else contextlib.nullcontext():
            assert a.is_("exited", "lost", conversation=conversation)
        assert a.history()[-2:] == ["idle", "exited"]
        w.roost("rm", "--force", "a")
        assert stranger.poll() is None


def test_a_hanging_tmux_leaves_an_unplaced_launch_unknown_until_it_answers(w):
    die_at(w, "new-session", after=True)
    w.refusal("new", str(w.folder("work/a")), "--name", "a")
    server = subprocess.check_output(["tmux", "-S", w.paths.tmux_socket, "display", "-p", "#{pid}"])
    with w.frozen(int(server)):
        assert [(view["state"], view["reason"]) for view in w.client.ls()] == [("unknown", "no_terminal")]
    until(lambda: w.client.show("a")["state"] == "idle")
    assert Agent(w, "a").answer_to("hello") == "ok"


def test_a_hanging_tmux_hides_only_what_the_screen_alone_can_tell(w):
    (w.folder("roost/agents") / "shell.toml").write_text(SHELL)
    w.roost("new", str(w.folder("sh")), "--name", "sh", "--agent", "shell")
    shell, claude = Agent(w, "sh"), w.claude()
    shell.send(f"echo busy; {gate('job')}")
    shell.enters("job")
    shell.becomes("working")
    with w.frozen(int(shell.tmux("display", "-p", "#{pid}"))):
        until(lambda: shell.is_("unknown", "no_terminal"), timeout=90)
        assert claude.is_("idle")
        shell.open("job")
    shell.becomes("idle")


def test_a_launch_that_never_reached_tmux_is_lost_and_keeps_no_environment(w):
    die_at(w, "new-session", after=False)
    assert w.refusal("new", str(w.folder("work/a")), "--name", "a", env={"KEY": "hush"})["code"] == "daemon_lost"
    assert [(view["state"], view["reason"]) for view in w.client.ls()] == [("exited", "lost")]
    assert not [path for path in Path(w.paths.launches).rglob("*") if path.is_file() and "hush" in path.read_text()]
    w.roost("rm", "a")
    assert w.claude().answer_to("hello") == "ok"


@pytest.mark.parametrize("after", [False, True])
def test_a_resume_that_is_cut_off_keeps_the_conversation_and_leaves_one_launch(real, after):
    w = real
    die_at(w, "nothing-yet", after=False)
    a = w.claude()
    a.answer_to("remember this")
    w.roost("stop", "a")
    die_at(w, "new-session", after=after)
    w.roost("resume", "a", status=1)
    if not after:
        a.becomes("exited", "lost")
        w.roost("resume", "a")
    a.answer_to("hello")
    assert "remember this" in w.heard()
    until(lambda: len(launches(w)) == 1 and panes(w) == launches(w))


def test_a_stop_that_was_recorded_is_carried_out_by_the_next_daemon(w):
    a = w.claude()
    w.kill_daemon()
    rewrite(w, facts__stopping=1)
    a.becomes("exited", "stopped")


def test_a_removal_that_is_cut_off_is_finished_by_the_next_daemon(w):
    die_at(w, "kill-session", after=False)
    w.claude()
    assert w.refusal("rm", "--force", "a")["code"] == "daemon_lost"
    assert w.client.ls() == []
    until(lambda: launches(w) == panes(w) == [])


def test_a_corrupt_database_is_set_aside_and_its_sessions_come_back(real):
    w = real
    w.env["KEY"] = "hush"
    a, b, _ = w.claude(allow="Bash"), w.claude("b"), w.claude("removed")
    b.answer_to("remember this")
    w.roost("stop", "b")
    w.roost("rm", "--force", "removed")
    a.send(w.play("p", call(bash(gate("tool"))), call(bash("roost ls >listed")), say("Done")))
    a.enters("tool")
    pid, last_event, daemon = a["pid"], w.client.events()[-1]["id"], psutil.Process(w.daemon_pid())
    w.roost("daemon", "stop")
    until(lambda: not is_running(daemon))
    with open(w.paths.database, "r+b") as file:
        file.write(b"garbage!" * 1024)
    damaged = Path(w.paths.database).read_bytes()

    assert {view["name"]: view["state"] for view in w.client.ls()} == {"a": "working", "b": "exited"}
    (aside,) = Path(w.paths.path).glob("roost.db.corrupt-*[0-9]")
    assert aside.read_bytes() == damaged
    w.keep_only("claude")
    check = next(check for check in w.json("doctor", status=1) if check["name"] == "database")
    assert (check["ok"], str(aside) in check["detail"]) == (False, True)
    a.open("tool")
    a.becomes("idle", pid=pid, last_answer="Done")
    assert (w.client.events(since=last_event)[-1]["state"], b.turns()[0]["prompt"]) == ("idle", "remember this")
    assert "working" in (a.folder / "listed").read_text()  # its token still holds
    assert not [path for path in Path(w.paths.launches).glob("*/session.json") if "hush" in path.read_text()]
    w.roost("resume", "b")
    b.answer_to("hello")
    assert "remember this" in w.heard()


@pytest.mark.parametrize("driver", drivers(), ids=lambda driver: driver.name)
def test_any_agent_is_adopted_again_without_its_database(bare, driver):
    if driver.name not in programs.installed():
        pytest.skip(f"{driver.name} is not installed: `make test` installs it when npm is there")
    a = bare.start(driver)
    a.answer_to(bare.play("before", say("Before")))
    bare.kill_daemon()
    for path in Path(bare.paths.path).glob("roost.db*"):
        path.unlink()
    a.becomes("idle")
    assert a.answer_to(bare.play("after", say("After"))) == "After"


def test_an_exited_session_resumes_without_its_database_by_what_was_learnt_after_its_launch(bare):
    if "pi" not in programs.installed():
        pytest.skip("pi is not installed: `make test` installs it when npm is there")
    a = bare.start(next(driver for driver in drivers() if driver.name == "pi"))
    a.answer_to("remember the heron")
    bare.client.stop("a")
    bare.kill_daemon()
    for path in Path(bare.paths.path).glob("roost.db*"):
        path.unlink()
    bare.client.resume("a")
    a.answer_to("which bird")
    assert "heron" in bare.heard()


def test_corruption_under_a_running_daemon_ends_it_and_the_next_recovers(w):
    a = w.claude()
    daemon = psutil.Process(w.daemon_pid())
    spoil = "PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = 'CREATE nonsense' WHERE name = 'evidence'"
    with contextlib.closing(sqlite3.connect(w.paths.database, timeout=40)) as db:
        db.executescript(f"{spoil}; PRAGMA schema_version = 1000")
    a.type("hello")
    until(lambda: not is_running(daemon))
    assert os.path.exists(w.paths.api_socket), "or waits and the service would take this for a stop"
    assert a.answer_to(w.play("p", say("Back"))) == "Back"


def test_a_large_database_is_checked_once_the_daemon_serves_and_set_aside_by_the_next(w):
    a = w.claude()
    w.kill_daemon()
    with contextlib.closing(sqlite3.connect(w.paths.database)) as db:
        db.execute("INSERT INTO slack_heard VALUES (?, 0, NULL)", ("x" * damage.CHECKED_AT_START,))
        db.commit()
    with open(w.paths.database, "r+b") as file:
        file.seek(damage.CHECKED_AT_START)
        file.write(b"\xff" * 8192)
    log = Path(w.paths.log)
    # Not by a command, which would start the next one too if this one ended first.
    subprocess.run([sys.executable, "-P", "-m", "roost.serve"], env=w.env, stdout=subprocess.PIPE, check=True)
    until(lambda: "the next daemon will set it aside" in log.read_text())
    until(lambda: w.json("daemon", "status", status=None).get("pid", 0) is None)
    assert a.answer_to(w.play("p", say("Back"))) == "Back"
    assert len(damage.asides(w.paths.database)) == 1


def test_a_daemon_prunes_when_it_starts(w):
    a = w.claude()
    w.kill_daemon()
    with contextlib.closing(sqlite3.connect(w.paths.database)) as db, db:
        db.execute("UPDATE events SET record = json_set(record, '$.at', 0)")
    until(lambda: "starting" not in a.history())
    assert a.is_("idle")
