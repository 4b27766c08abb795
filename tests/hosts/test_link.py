"""The link is cut, falls silent or loses a daemon at either end."""

import json
import time

import psutil

from support.plays import bash, call, gate, say
from support.projects import use_stand_in
from support.world import is_running, throughout, until


def becomes(w, state, reason):
    until(lambda: [(s["state"], s["reason"]) for s in w.client.ls()] == [(state, reason)], w.client.ls)


def test_a_cut_in_mid_turn_shows_unknown_and_then_all_that_happened(w, box):
    (alerts := w.root / "alerts").touch()
    w.configure(f'[alerts]\ndesktop = false\ncommand = "cat >>{alerts}"')
    there = box.claude("a")
    steps = (call(bash(gate("g"))), call(bash("touch made")), say("Done"))
    id = w.client.send("box/a", box.play("p", *steps))["id"]
    w.client.answer(until(w.client.feed)[0]["id"], "allow")
    there.enters("g")
    losing = w.spawn("wait", "box/a", "--until", "unknown")
    first, told, cut_at = w.client.events()[-1]["id"], len(alerts.read_text().splitlines()), time.time()

    box.cut()
    becomes(w, "unknown", "unreachable")
    [host] = w.json("host", "ls")
    assert (host["connected"], w.json("show", "box/a")["since"]) == (False, host["last_contact"])
    assert host["last_contact"] <= w.client.events()[-1]["at"] > cut_at
    w.keep_only("claude")
    assert "cannot reach box" in w.roost("doctor", status=1).stdout
    assert w.refusal("stop", "box/a")["code"] == "host_unreachable"
    assert w.refusal("next")["code"] == "nobody_waiting"
    assert id in w.refusal("wait", "--message", id, "--timeout", "0", status=124)["hint"]
    assert "unknown" in "".join(losing.communicate())
    there.open("g")
    until(lambda: "touch made" in [e["cause"][6:] for e in box.client.events(kinds=["alert"])])
    box.client.answer(there.ask()["id"], "allow")
    until(lambda: "Done" in [event["cause"] for event in box.client.events(kinds=["alert"])])

    box.restore()
    assert w.json("wait", "box/a")[0]["last_answer"] == "Done"
    becomes(w, "idle", "finished")
    assert [event["state"] for event in w.client.events(since=first)] == [
        "unknown",
        "needs_input",
        "working",
        "idle",
        "idle",
    ]

    def sent():
        return [(alert["session"], alert["kind"]) for alert in map(json.loads, alerts.read_text().splitlines()[told:])]

    until(lambda: ("box/a", "settled") in sent())
    throughout(lambda: "touch made" not in alerts.read_text() and sent().count(("box/a", "settled")) == 1, sent)


def test_a_send_and_its_wait_ride_through_a_break_and_it_arrives_once(w, box):
    box.claude("a")
    until(w.client.ls)
    far_daemon = psutil.Process(box.daemon_pid())
    with box.frozen(far_daemon.pid):
        sender = w.spawn("send", "box/a", box.play("p", say("Once")), "--wait")
        # A host that is silent is lost too. The request is in its socket by then, and the reply can never come.
        becomes(w, "unknown", "unreachable")
        assert "silent" in w.client.hosts()[0]["problem"]["message"]
    assert (sender.communicate()[0], sender.returncode) == ("Once\n", 0)
    assert (len(box.client.outbox("a", all=True)), box.heard().count("play:p")) == (1, 1)


def test_either_daemon_can_die_and_a_host_that_is_down_is_still_listed(w, box):
    there = box.claude("a", allow="Bash")
    until(w.client.ls)
    waiter = w.spawn("send", "box/a", box.play("p", call(bash(gate("g"))), say("Done")), "--wait")
    there.enters("g")
    until(lambda: w.client.outbox("box/a"))
    box.kill_daemon()
    until(lambda: box.client.daemon_status()["running"], "the link starts it again")
    [ssh] = until(lambda: w.client.hosts()[0]["connected"] and psutil.Process(w.daemon_pid()).children())
    w.kill_daemon()
    until(lambda: not is_running(ssh), "its ssh ends")
    there.open("g")
    assert waiter.communicate()[0] == "Done\n"
    becomes(w, "idle", "finished")
    assert [e["state"] for e in w.client.events(since=0, kinds=["message"])] == ["queued", "submitted", "finished"]

    w.roost("daemon", "stop")
    box.cut()
    assert [(s["name"], s["state"], s["folder"]) for s in w.json("ls")] == [("box/a", "unknown", str(there.folder))]
    waiter = w.spawn("wait", "box/a")
    w.roost("host", "rm", "box")
    assert ("unknown_" in waiter.communicate()[1], w.json("ls"), there["state"]) == (True, [], "idle")


def test_a_link_whose_sockets_were_deleted_is_opened_again(bare, box):
    use_stand_in(box)
    box.client.new(box.folder("work/a"))
    for path in bare.root.glob("roost/@*"):
        path.unlink()
    assert bare.client.send("box/a", "hello", wait=True)["outcome"] == "finished"
