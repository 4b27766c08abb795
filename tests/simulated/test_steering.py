"""`send --steer` and `send --interrupt`, with teams, goals and restarts of the daemon."""

import asyncio

import pytest

from roost import agents
from support.simulation import agent as simulated


def busy(sim, name="a"):
    a = sim.agent(name)
    a.send("Build it")
    return a.hears("Build it")


def test_a_steer_joins_the_turn_once_and_waits_for_its_answer(sim):
    a = busy(sim)
    a.send("Afterwards")
    receipt = sim.json("send", "a", "Use the heron", "--steer", "--key", "k")
    assert (receipt["mode"], receipt["hold"]) == ("steer", None)
    sim.restart_daemon()
    with sim.meanwhile(lambda: a.hears("Use the heron").finishes("Used it")):
        assert sim.roost("send", "a", "Use the heron", "--steer", "--key", "k", "--wait").stdout == "Used it\n"
    assert a.hears("Afterwards").prompts == ["Build it", "Use the heron", "Afterwards"]
    assert [prompt["origin"] for prompt in a.turns()[0]["prompts"]] == ["message", "message"]


def test_a_steer_waits_for_an_ask(sim):
    a = busy(sim).asks("rm -r build")
    assert a.send("Use the heron", steer=True)["hold"]["reason"] == "needs_input"
    sim.client.answer(a.ask()["id"], "allow")
    a.hears("Use the heron").finishes()
    assert len(a.turns()) == 1


@pytest.mark.parametrize("flag", ["--steer", "--interrupt"])
def test_with_no_turn_it_is_an_ordinary_send(sim, flag):
    a = sim.agent()
    a.always_answers = "Done"
    assert sim.roost("send", "a", "Build it", flag, "--wait").stdout == "Done\n"
    assert [turn["outcome"] for turn in a.turns()] == ["finished"]


def test_an_interrupting_message_goes_next_and_a_retry_ends_no_other_turn(sim):
    a = busy(sim)
    earlier = a.send("Afterwards")["id"]
    receipt = sim.json("send", "a", "Stop that", "--interrupt", "--key", "k")
    assert receipt["others_held"] == 1
    a.hears("Stop that")
    sim.restart_daemon()
    assert sim.json("send", "a", "Stop that", "--interrupt", "--key", "k")["id"] == receipt["id"]
    a.finishes()
    assert [turn["outcome"] for turn in a.turns()] == ["interrupted", "finished"]
    assert sim.client.message(earlier)["hold"]["reason"] == "interrupted"


def test_a_turn_that_does_not_stop_leaves_the_message_queued_for_a_retry_to_finish(sim, monkeypatch):
    a = busy(sim)
    with monkeypatch.context() as patch:
        patch.setattr(simulated._Link, "interrupt", lambda self: asyncio.sleep(0))
        assert "is queued" in sim.refusal("send", "a", "Stop that", "--interrupt", "--key", "k")["hint"]
    sim.restart_daemon()
    a.send("Stop that", interrupt=True, key="k")
    assert a.hears("Stop that").prompts == ["Build it", "Stop that"]


def test_what_cannot_be_done_is_refused_before_anything_is_queued(sim, monkeypatch):
    a, other = busy(sim), sim.agent("other")
    a.send("Afterwards", key="k")
    assert sim.refusal("send", "a", "Afterwards", "--interrupt", "--key", "k")["code"] == "key_reused"
    assert sim.refusal("send", "a", "/compact", "--command", "--steer")["code"] == "bad_command"
    sim.roost("send", "a", "Both", "--steer", "--interrupt", status=2)
    monkeypatch.setattr(agents.AGENTS["scripted"], "capabilities", frozenset({"send"}))
    for flag in ("--steer", "--interrupt"):
        assert sim.refusal("send", "a", "Mine", flag, env=other.env)["code"] == "forbidden"
        assert sim.refusal("send", "a", "Mine", flag)["message"].startswith("scripted cannot be")
    assert [(message["text"], message["hold"] and message["hold"]["reason"]) for message in sim.client.outbox("a")] == [
        ("Build it", None),
        ("Afterwards", "working"),
    ]


def test_a_goal_counts_no_steer_and_goes_on(sim):
    a = sim.agent()
    sim.client.goal_start("a", "Ship it", continue_with="Go on")
    a.hears("Ship it").send("Use the heron", steer=True)
    a.hears("Use the heron").finishes().hears("Go on")
    assert (sim.client.goal("a")["state"], sim.client.goal("a")["continuations"]) == ("active", 1)


def test_a_steer_takes_no_task_over_and_its_turn_still_reports(sim):
    _, worker = sim.agent("lead"), sim.agent("worker")
    sim.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", "--no-auto")
    id = sim.client.team_send("worker", "Build it")["id"]
    worker.starts_background("build").send("Use the heron", steer=True)
    worker.hears("Use the heron").finishes("Building").background_ends("build").send("And the ibis", steer=True)
    worker.hears("And the ibis").finishes("Built")
    assert (sim.client.team_task(id)["state"], sim.client.team_task(id)["report"]) == ("reported", "Built")


def test_a_steer_has_its_senders_authority(sim):
    parent = sim.agent("parent")
    sim.roost("new", str(sim.folder("work/lead")), "--name", "lead", env=parent.env)
    lead, _ = sim.last_launched(), sim.agent("worker")
    sim.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", "--no-auto")
    lead.send("Think")
    lead.hears("Think").send("Delegate it", steer=True)
    sim.roost("team", "send", "worker", "hello", env=lead.hears("Delegate it").env)
    sim.roost("send", "lead", "Delegate more", "--steer", env=parent.env)
    refusal = sim.refusal("team", "send", "worker", "more", env=lead.hears("Delegate more").env)
    assert refusal["code"] == "owner_turn_required"
