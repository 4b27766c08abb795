"""`roost archive`: what an archived session keeps, and what it no longer does. Worktrees are in tests/worktrees."""

from roost.daemon.ledger import Ledger
from roost.features.pulls.feature import Pulls


def names(sessions):
    return sorted(session["name"] for session in sessions)


def test_it_leaves_the_list_keeps_its_name_and_records_and_comes_back(sim):
    a = sim.agent("a")
    a.is_typed("first").finishes("One")
    a.is_typed("second")
    queued = a.send("third")
    said = sim.roost("archive", "a").stderr
    assert "a is archived" in said and queued["id"] in said and not a.is_alive
    sim.restart_daemon()
    assert sim.json("ls") == [] and names(sim.json("ls", "--archived")) == ["a"]
    assert sim.roost("ls", "--archived").stdout.split("\n")[1].startswith("a ")
    assert sim.roost("ls", "--archived", "--status", "idle").stderr == "No archived session matches.\n"
    assert (a["state"], a["move"], sim.client.read("a")) == ("exited", "nobody", "One")
    assert [turn["prompt"] for turn in a.turns()] == ["first", "second"]
    assert sim.refusal("new", str(a.folder), "--name", "a")["message"] == "an archived session is called a"
    assert sim.refusal("send", "a", "hello", status=5)["message"] == "a is archived"
    assert [event["session"] for event in sim.client.events(since=0, kinds=["archived"])] == ["a"]

    sim.client.resume("a")
    assert names(sim.json("ls")) == ["a"] and a["archived_at"] is None and len(a.turns()) == 2
    assert sim.client.retry("a", [queued["id"]])[0]["text"] == "third"


def test_several_go_on_past_a_refusal_and_exited_takes_no_running_one(sim):
    a, *_ = map(sim.agent, "abcd")
    a.crashes()
    sim.client.stop("b")
    sim.roost("archive", "--exited")
    assert names(sim.client.ls()) == ["c", "d"]
    said = sim.roost("archive", "c", "nobody", "d", status=1).stderr
    assert "nobody" in said and sim.client.ls() == []
    assert "nothing to archive" in sim.roost("archive", "--exited").stderr
    sim.roost("archive", status=2)
    sim.roost("rm", "a")
    assert names(sim.client.ls(archived=True)) == ["b", "c", "d"]


def test_an_agent_archives_only_what_it_started(sim):
    a, _ = sim.agent("a"), sim.agent("b")
    assert sim.refusal("archive", "b", env=a.env)["code"] == "forbidden"


def test_its_goal_pauses_and_its_task_fails_and_it_stays_in_its_team(sim):
    _, worker, a = map(sim.agent, ("lead", "worker", "a"))
    sim.roost("team", "create", "t", "--coordinator", "lead", "--worker", "worker")
    sim.roost("team", "send", "worker", "Paint it")
    sim.roost("goal", "start", "a", "Serve the site")
    worker.hears("Paint it")
    a.hears("Serve the site")
    sim.roost("archive", "a", "worker")
    assert sim.client.goal("a")["state"] == "paused" and worker["team"] == "t"
    assert [task["state"] for task in sim.client.team_tasks("t")] == ["failed"]


def test_it_is_never_stepped_or_polled(sim, monkeypatch):
    sim.agent("a").is_typed("hello").finishes()
    sim.roost("archive", "a")
    sim.advance(1)
    before, calls = sim.client.events(since=0), []
    monkeypatch.setattr(Ledger, "advance", lambda *args: calls.append(args))
    monkeypatch.setattr(Pulls, "effects", lambda *args: calls.append(args) or ())
    sim.restart_daemon()
    sim.advance(600)
    assert calls == [] and sim.client.events(since=0) == before


def test_a_waiting_restart_is_given_up_and_it_can_be_renamed(sim):
    sim.agent("a").is_typed("A heron")
    sim.client.restart("a", wait=False)
    sim.roost("archive", "a")
    sim.roost("rename", "a", "b")
    sim.advance(60)
    assert sim.client.ls() == [] and [hit["session"] for hit in sim.client.search("heron")] == ["b"]
    assert sim.client.resume("b")["restart"] is None and names(sim.client.ls()) == ["b"]
