"""A daemon that starts from a backup which is behind its agents."""

from pathlib import Path

from support.model_steps import bash, call, gate, say
from support.store import backup_with, lose_database
from support.world import Agent


def test_goals_teams_and_history_come_back_and_doctor_tells_of_the_loss_until_it_is_seen_to(world):
    lead, worker, _ = world.claude("lead", allow="Bash"), world.claude("worker"), world.claude("removed")
    worker.answer_to(world.play("early", say("An early answer")))
    world.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker")
    world.roost(
        "goal", "start", "lead", world.play("goal", call(bash(gate("goal"))), say("Not yet")), "--check", "false"
    )
    lead.enters("goal")
    queued = lead.send("afterwards")
    backed_up = backup_with(world, queued["id"])
    world.roost("rm", "--force", "removed")
    worker = Agent(world, world.client.rename("worker", "tester")["name"])
    last_event = world.client.events()[-1]["id"]
    lose_database(world, backed_up)

    assert {view["name"]: view["team"] for view in world.client.ls()} == {"lead": "crew", "tester": "crew"}
    assert (lead["goal"]["reason"], worker.turns()[0]["answer"]) == ("uncertain", "An early answer")
    lead.open("goal")
    lead.stays("idle", last_answer="Not yet")
    assert world.client.events(since=last_event)[-1]["state"] == "idle"
    [check] = [check for check in world.json("doctor", status=1) if not check["ok"]]
    for words in ("it is empty", queued["id"], "The goal of lead is paused", "not brought back: removed"):
        assert words in check["detail"]
        assert words in Path(world.paths.log).read_text()
    Path(check["detail"].split()[-1].rstrip(".")).unlink()
    world.roost("doctor")
    world.roost("outbox", "lead", "--retry", queued["id"])
    world.hears("afterwards")
