"""Whatever holds a session's name follows a rename."""

import json
import subprocess
from pathlib import Path


def test_events_asks_and_waits_follow(sim):
    sim.agent()
    sim.client.rm("a", force=True)
    of_namesake = len(sim.json("events", "--all"))
    a = sim.agent()
    a.send("Work")
    a.asks("make")

    def rename_and_finish():
        sim.roost("rename", "a", "b")
        [ask] = sim.client.feed()
        sim.roost("answer", ask["id"], "allow")
        a.finishes()

    with sim.meanwhile(rename_and_finish):
        assert [session["name"] for session in sim.client.wait("a", until="idle")] == ["b"]
    sim.restart_daemon()
    events = sim.json("events", "--all")
    assert [event["session"] for event in events] == ["a"] * of_namesake + ["b"] * (len(events) - of_namesake)
    assert [event["subject"] for event in events if event["kind"] == "renamed"] == ["a"]
    assert [ask["session"] for ask in sim.client.feed(all=True)] == ["b"]
    [backup] = Path(sim.paths.launches).glob("*/session.json")
    assert json.loads(backup.read_text())["session"]["spec"]["name"] == "b"
    assert sim.refusal("show", "a")["hint"] == "Did you mean b?"
    sim.agent("a")


def test_the_agents_own_commands_still_mean_itself(sim):
    a = sim.agent()
    sim.client.rename("a", "b")
    sim.client.rename("b", "c")
    sim.agent("a")
    sim.roost("goal", "start", "c", "Serve the site")
    sim.roost("goal", "done", env=a.env)
    assert sim.client.goal("c")["state"] == "done"
    sim.client.restart("c", now=True)
    assert sim.last_launched().name == "c"


def test_a_team_follows(sim):
    sim.agent("lead")
    worker = sim.agent("worker")
    sim.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", "--no-auto")
    ended, active = (sim.client.team_send("worker", text)["id"] for text in ("Build it", "Test it"))
    worker.finishes()
    sim.roost("team", "release", ended)
    worker.finishes()
    sim.client.rename("worker", "tester")
    sim.client.rename("lead", "boss")
    sim.restart_daemon()
    assert sim.client.team()["coordinator"] == "boss"
    assert [notice["worker"] for notice in sim.json("team", "inbox")] == ["tester"]
    assert [sim.client.team_task(id)["worker"] for id in (ended, active)] == ["tester", "tester"]
    sim.roost("team", "release", "tester")
    assert sim.json("team", "continue", ended, "Go on")["worker"] == "tester"


def test_refusals(sim):
    a, _ = sim.agent("a"), sim.agent("b").crashes()
    assert [sim.refusal("rename", "a", name)["code"] for name in ("b", "x/y", "")] == [
        "name_taken",
        "bad_name",
        "bad_name",
    ]
    assert sim.refusal("rename", "b", "c", env=a.env)["code"] == "forbidden"
    assert [sim.json("rename", "b", name)["name"] for name in "bc"] == ["b", "c"]


def test_a_worktree_stays_and_does_not_stand_in_the_way_of_the_earlier_name(sim):
    repository = sim.folder("code")
    for words in (
        ["init", "-q"],
        ["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm.", "--allow-empty"],
    ):
        subprocess.run(["git", *words], cwd=repository, check=True)
    first = sim.agent("a", repository, worktree=True)["worktree"]
    assert sim.client.rename("a", "b")["worktree"] == first
    second = sim.agent("a", repository, worktree=True)["worktree"]
    assert (second["path"] != first["path"], second["branch"] != first["branch"]) == (True, True)
    assert [session["name"] for session in sim.json("ls", "--folder", str(repository))] == ["b", "a"]
