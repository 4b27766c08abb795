"""The quick part of `make test-as-macos`: what each of macOS's differences would break."""

import subprocess

import psutil
import pytest

from roost.rehearsal.scratch_machine import ScratchMachine
from support.model_steps import bash, call, gate, say
from support.world import is_running, until

pytestmark = pytest.mark.as_macos


def test_allowing_a_long_command_succeeds_while_it_runs(world):
    a = world.claude()
    a.send(world.play("p", call(bash(gate("slow"))), say("Done")))
    assert world.json("answer", a.ask()["id"], "allow")["ending"] == "answered"
    a.enters("slow")
    assert a.is_("working")
    until(lambda: not list(world.root.glob("roost/spool/*.reply")), "the channel is removed")
    a.open("slow")
    a.becomes("idle", "finished", last_answer="Done")


def test_a_reply_larger_than_a_fifo_reaches_the_agent(world):
    a = world.claude()
    a.send(world.play("p", call(bash("touch never")), say("Done")))
    message = "Not so. " * 1800 + "That is all."
    assert world.client.answer(a.ask()["id"], "deny", message=message)["ending"] == "answered"
    a.records(message)


def test_a_stopped_agent_is_noticed_without_proc(world):
    a = world.claude()
    a.becomes("idle")
    with world.frozen(a["pid"]):
        a.becomes("unknown", "suspended")
    a.becomes("idle")


@pytest.mark.cold_start
def test_the_daemon_is_no_fork_and_nobodys_child(world):
    spy = "import os\nos.register_at_fork(after_in_child=lambda: open(os.environ['HOME'] + '/forked', 'w'))\n"
    (world.folder("spy") / "sitecustomize.py").write_text(spy)
    world.env["PYTHONPATH"] = str(world.root / "spy")
    daemon = psutil.Process(world.daemon_pid())
    assert not (world.home / "forked").exists()
    assert daemon not in psutil.Process().children(recursive=True)


def test_a_scratch_machine_ends_orphans_that_show_no_environment_and_spares_a_visitor():
    with ScratchMachine() as machine:
        orphan = subprocess.check_output("env -i sleep 600 >/dev/null & echo $!", shell=True, cwd=machine.root)
        orphan = psutil.Process(int(orphan))
        visitor = subprocess.Popen(["/bin/cat"], env={}, cwd=machine.root, stdin=subprocess.PIPE)
        until(lambda: orphan.name() == "sleep")
    with visitor:
        assert (is_running(orphan), visitor.poll()) == (False, None)


def test_a_check_has_the_agents_environment_after_a_restart_and_no_file_holds_it(world):
    world.roost("daemon", "start")
    world.env["SECRET"] = "heron-and-egret"
    a = world.claude()
    del world.env["SECRET"]
    world.roost("daemon", "restart")
    world.client.goal_start("a", world.play("p", say("Done")), check='echo "$SECRET $HOME" >seen; command -v roost')
    assert world.client.goal_wait("a")["state"] == "done"
    assert (a.folder / "seen").read_text() == f"heron-and-egret {world.home}\n"
    files = [path for path in (world.root / "roost").rglob("*") if path.is_file()]
    assert not [path for path in files if b"heron-and-egret" in path.read_bytes()]
