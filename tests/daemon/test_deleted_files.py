"""A cleaner of old files deletes sockets, locks and other working files from roost's home."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.model_steps import say
from support.world import is_running, until

# All that matters here of roost 0.1: it locks only the file, and does not notice that its socket has gone.
OLDER_DAEMON = """
import fcntl, os, signal, sys
lock, database = open(sys.argv[1], "w"), open(sys.argv[2])
fcntl.flock(lock, fcntl.LOCK_EX)
print(os.getpid(), file=lock, flush=True)
print("ready", flush=True)
signal.pause()
"""


def server_of(agent):
    return int(agent.tmux("display", "-p", "#{pid}"))


def test_working_files_come_back_with_no_command_and_again_later(world):
    a, home, daemon = world.claude(), Path(world.paths.path), world.daemon_pid()
    waiter, server = world.spawn("wait", "a", "--until", "exited"), server_of(a)
    names = "api.sock tmux.sock daemon.lock daemon.log tools.port tmux.conf attached.sh spool bin bin/roost".split()  # noqa: SIM905
    port = (home / "tools.port").read_text()
    for deleted in (names[:-1], names[:-1], ["bin/roost"]):
        subprocess.run(["rm", "-r", *deleted], cwd=home, check=True)
        until(lambda: all((home / name).exists() for name in names), lambda: os.listdir(home))
    assert (int((home / "daemon.lock").read_text()), (home / "tools.port").read_text()) == (daemon, port)
    assert a.answer_to(world.play("p", say("Arrived"))) == "Arrived"
    assert (world.daemon_pid(), server_of(world.claude("b")), waiter.poll()) == (daemon, server, None)
    assert a.history() == ["starting", "idle", "working", "idle"]
    world.roost("daemon", "stop")
    assert not (home / "api.sock").exists()


@pytest.mark.parametrize("deleted", ["spool", "spool/*"])
def test_the_screen_is_still_watched_after_the_spool_is_cleaned(world, deleted):
    a, spool = world.claude(), Path(world.paths.spool)
    for _ in range(2):
        until(lambda: [path for path in spool.glob("*.output") if not path.stat().st_size], "a tripwire is set")
        subprocess.run(f"rm -r {deleted}", shell=True, cwd=world.paths.path, check=True)
    until(lambda: list(spool.glob("*.output")), "a tripwire is set again")
    assert a.answer_to(world.play("p", say("Arrived"))) == "Arrived"


def test_a_tmux_socket_that_was_deleted_while_no_daemon_ran(world):
    a = world.claude()
    pid, server = a["pid"], server_of(a)
    world.roost("daemon", "stop")
    os.unlink(world.paths.tmux_socket)
    assert server_of(world.claude("b")) == server
    assert (a.answer_to(world.play("p", say("Arrived"))), a["pid"]) == ("Arrived", pid)


def test_a_frozen_tmux_with_no_socket_is_neither_dead_nor_replaced(world):
    a = world.claude()
    with world.frozen(server := server_of(a)):
        os.unlink(world.paths.tmux_socket)
        assert "its socket was deleted" in world.refusal("new", str(world.folder("work/b")))["message"]
    assert (a.answer_to(world.play("p", say("Arrived"))), server_of(a)) == ("Arrived", server)
    assert "exited" not in a.history()


def test_commands_wait_for_a_daemon_that_has_lost_its_socket_and_its_locks(world):
    with world.frozen(pid := world.daemon_pid()):
        for path in (world.paths.api_socket, world.paths.daemon_lock, world.paths.start_lock):
            os.unlink(path)
        status = world.spawn("daemon", "status")
        second = subprocess.run([sys.executable, "-m", "roost.serve"], env=world.env, capture_output=True, text=True)
        assert "does not answer" in second.stdout
        assert "the daemon does not answer" in status.communicate()[1]
    assert world.json("daemon", "status")["pid"] == pid


@pytest.mark.cold_start
@pytest.mark.parametrize("lock", ["kept", "deleted"])
def test_an_older_daemon_with_no_socket_is_replaced(world, lock):
    world.roost("ls")
    world.roost("daemon", "stop")
    command = [sys.executable, "-c", OLDER_DAEMON, world.paths.daemon_lock, world.paths.database, "-m", "roost.serve"]
    with subprocess.Popen(command, env=world.env, stdout=subprocess.PIPE) as older:
        try:
            older.stdout.readline()
            assert world.json("daemon", "status")["pid"] == older.pid
            if lock == "deleted":
                os.unlink(world.paths.daemon_lock)
            assert world.json("ls") == []
            assert older.poll() is not None
        finally:
            older.kill()


def test_a_daemon_whose_home_has_gone_stops(world):
    daemon = psutil.Process(world.daemon_pid())
    with world.frozen(daemon.pid):
        shutil.rmtree(world.paths.path)
        successor = world.daemon_pid()
    until(lambda: not is_running(daemon))
    assert world.client.daemon_status()["pid"] == successor
