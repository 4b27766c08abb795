"""Teams: tasks from dispatch to release, and who may do what."""

import pytest


def team(sim, *options):
    lead, worker = sim.agent("lead"), sim.agent("worker")
    sim.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", *options)
    return lead, worker


def expect(sim, id, state, **fields):
    task, wanted = sim.client.team_task(id), {"state": state} | fields
    assert {key: task[key] for key in wanted} == wanted


def test_a_later_turn_replaces_the_report_across_a_restart(sim):
    _, worker = team(sim, "--no-auto")
    id = sim.json("team", "send", "worker", "Build it", "--key", "k")["id"]
    worker.starts_background("build").finishes("Building")
    expect(sim, id, "reported", report="Building", more_expected=True)
    behind = sim.client.team_send("worker", "Next job")["id"]
    sim.stop_daemon()
    worker.background_ends("build").finishes("Built")
    sim.start_daemon()
    assert "| Built" in sim.roost("team", "wait", id).stdout
    assert sim.json("team", "send", "worker", "Build it", "--key", "k")["id"] == id
    assert sim.refusal("team", "send", "worker", "other", "--key", "k")["code"] == "key_reused"
    assert [sim.json("team", "release", "worker", "--key", "r")["id"] for _ in range(2)] == [id, id]
    worker.hears("Next job").finishes("Second")
    expect(sim, behind, "reported", report="Second")


def test_typing_takes_a_task_over_and_leaves_the_work_alone(sim):
    lead, worker = team(sim, "--no-auto")
    id = sim.client.team_send("worker", "Build it")["id"]
    worker.hears("Build it").is_typed("what does this mean")
    expect(sim, id, "failed", reason="taken_over")
    worker.finishes("Carried on")
    assert [turn["outcome"] for turn in worker.turns()] == ["finished"]
    assert [len(sim.json("team", "inbox", env=env)) for env in (None, lead.env, lead.env)] == [1, 1, 0]
    sequel = sim.json("team", "continue", id, "Go on")
    worker.hears("Go on").finishes("Went on")
    expect(sim, sequel["id"], "reported", continues=id, report="Went on")


@pytest.mark.parametrize("how", ["send", "is_typed"])
def test_an_owner_turn_lasts_until_other_input(sim, how):
    lead, _ = team(sim, "--no-auto")
    assert sim.refusal("team", "send", "worker", "hello", env=lead.env)["code"] == "owner_turn_required"
    getattr(lead, how)("Delegate it")
    lead.hears("Delegate it")
    sim.roost("team", "send", "worker", "hello", env=lead.env)
    lead.is_typed("never mind")
    assert sim.client.team()["dispatches_left"] == 0
    assert sim.refusal("team", "send", "worker", "hello", env=lead.env)["code"] == "owner_turn_required"
    assert len(sim.client.team_tasks()) == 1


def test_replies_checkpoints_and_follow_ups(sim):
    lead, worker = team(sim, "--no-auto")
    id = sim.client.team_send("worker", "Build it")["id"]
    worker.hears("Build it")
    with sim.meanwhile(lambda: sim.roost("team", "reply", "Which branch?", env=worker.env)):
        assert "| Which branch?" in sim.roost("team", "wait", id, env=lead.env).stdout
    sim.roost("team", "checkpoint", "the docs", env=worker.env)
    worker.finishes("Half")
    expect(sim, id, "reported")
    assert sim.refusal("team", "release", id)["code"] == "unfinished_work"
    sim.roost("team", "message", id, "The docs too")
    worker.hears("The docs too")
    sim.roost("team", "checkpoint", env=worker.env)
    worker.finishes("Whole")
    expect(sim, id, "reported", report="Whole", generation=2, unfinished=[])
    assert sim.refusal("team", "release", id, "--generation", "1")["code"] == "stale_generation"
    assert sim.json("team", "release", id, "--generation", "2")["state"] == "completed"


def test_a_coordinators_check_needs_the_person_once_and_then_gates_the_release(sim):
    lead, worker = team(sim, "--no-auto")
    lead.is_typed("Delegate it")
    with sim.meanwhile(lambda: sim.client.answer(lead.ask()["id"], "allow")):
        sim.roost("team", "send", "worker", "hello", "--check", "cat proof", env=lead.env)
    worker.finishes()
    sim.roost("team", "wait", "worker")
    assert "No such file" in sim.refusal("team", "release", "worker", env=lead.env)["message"]
    (worker.folder / "proof").touch()
    sim.roost("team", "release", "worker", env=lead.env)
    sim.roost("team", "send", "worker", "again", "--check", "cat proof", env=lead.env)
    assert worker["team"] == "crew"


def test_cancelling_interrupts_the_worker_and_its_next_task_goes_out(sim):
    _, worker = team(sim, "--no-auto")
    first = sim.client.team_send("worker", "First job")["id"]
    second = sim.client.team_send("worker", "Next job")["id"]
    worker.hears("First job")
    assert sim.json("team", "cancel", first)["state"] == "cancelled"
    worker.hears("Next job").finishes("Second")
    expect(sim, second, "reported", report="Second")
    assert [turn["outcome"] for turn in worker.turns()] == ["interrupted", "finished"]


def test_a_workers_death_fails_its_task_and_wakes_the_coordinator(sim):
    lead, worker = team(sim)
    id = sim.client.team_send("worker", "Build it")["id"]
    worker.hears("Build it").crashes()
    expect(sim, id, "failed", reason="exited")
    lead.hears(f"worker failed task {id}")
    sim.roost("rm", "worker")
    assert sim.client.team()["workers"] == []
    sim.roost("rm", "lead", "--force")
    assert (sim.client.teams(), sim.client.team("crew")["state"]) == ([], "closed")
    assert len(sim.client.team_tasks("crew")) == 1


def test_forming_and_refusals(sim):
    lead, worker = team(sim, "--key", "made")
    sim.agent("third")
    sim.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", "--key", "made")
    id = sim.client.team_send("worker", "Build it")["id"]
    for args, env, code in [
        (["create", "crew", "--coordinator", "third"], None, "name_taken"),
        (["create", "other", "--coordinator", "third", "--worker", "worker"], None, "already_in_team"),
        (["add", "crew", "nobody"], None, "unknown_session"),
        (["add", "crew", "third"], lead.env, "forbidden"),
        (["send", "third", "hello"], None, "unknown_worker"),
        (["send", "worker", "x" * 65537], None, "message_too_large"),
        (["send", "worker", "x"], worker.env, "not_coordinator"),
        (["cancel", id], worker.env, "not_coordinator"),
        (["reply", "x", "--task", id], lead.env, "not_a_worker"),
        (["remove", "crew", "worker"], None, "tasks_active"),
        (["close", "crew"], None, "tasks_active"),
        (["release", "nonesuch"], None, "unknown_task"),
        (["show", "other"], None, "unknown_team"),
    ]:
        assert sim.refusal("team", *args, env=env)["code"] == code, args
    assert sim.refusal("send", "worker", "hello", env=lead.env)["code"] == "forbidden"
    sim.advance(60)
    assert len(sim.client.team_tasks()) == len(sim.client.teams()) == 1
    sim.roost("team", "add", "crew", "third")
    sim.roost("team", "drain", "crew")
    assert sim.refusal("team", "send", "third", "hello")["code"] == "team_draining"
    sim.roost("team", "resume", "crew")
    sim.roost("team", "remove", "crew", "worker", "--force")
    assert (sim.client.team_task(id)["state"], sim.json("team", "show")["workers"]) == ("cancelled", ["third"])
