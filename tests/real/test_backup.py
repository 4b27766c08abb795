"""A daemon that starts from a backup which is behind its agents."""

from operator import itemgetter
from pathlib import Path

import pytest

from support import programs
from support.driver import drivers
from support.plays import bash, call, gate, say
from support.projects import use_stand_in
from support.store import backup_with, lose_database
from support.world import until


@pytest.mark.parametrize("driver", drivers(), ids=lambda driver: driver.name)
def test_what_was_typed_since_the_backup_is_not_typed_again(bare, driver):
    if driver.name not in programs.installed():
        pytest.skip(f"{driver.name} is not installed: `make test` installs it when npm is there")
    w, a = bare, bare.start(driver)
    first = a.send(w.play("first", a.once_open("first", say("First"))))
    a.becomes("working")
    second = a.send(w.play("second", say("Second")))
    backed_up = backup_with(w, second["id"])
    a.open("first")
    until(lambda: w.client.message(second["id"])["outcome"] == "finished")
    lose_database(w, backed_up)

    a.becomes("idle")
    assert w.client.message(second["id"])["delivery"] == "uncertain"
    until(lambda: w.client.message(first["id"])["ended_at"])
    assert itemgetter("outcome", "answer")(w.client.message(first["id"])) in [("finished", "First"), (None, None)]
    assert a.answer_to(w.play("third", say("Third"))) == "Third"
    assert w.heard().count("play:second") == 1


def test_goals_teams_and_history_come_back_and_doctor_tells_of_the_loss_until_it_is_seen_to(bare):
    use_stand_in(w := bare)
    w.keep_only("claude")
    lead, worker, _ = w.claude("lead", allow="Bash"), w.claude("worker"), w.claude("removed")
    worker.answer_to(w.play("early", say("An early answer")))
    w.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker")
    w.roost("goal", "start", "lead", w.play("goal", call(bash(gate("goal"))), say("Not yet")), "--check", "false")
    lead.enters("goal")
    queued = lead.send("afterwards")
    backed_up = backup_with(w, queued["id"])
    w.roost("rm", "--force", "removed")
    last_event = w.client.events()[-1]["id"]
    lose_database(w, backed_up)

    assert {view["name"]: view["team"] for view in w.client.ls()} == {"lead": "crew", "worker": "crew"}
    assert (lead["goal"]["reason"], worker.turns()[0]["answer"]) == ("uncertain", "An early answer")
    lead.open("goal")
    lead.stays("idle", last_answer="Not yet")
    assert w.client.events(since=last_event)[-1]["state"] == "idle"
    [check] = [check for check in w.json("doctor", status=1) if not check["ok"]]
    for words in ("it is empty", queued["id"], "The goal of lead is paused", "not brought back: removed"):
        assert words in check["detail"]
        assert words in Path(w.paths.log).read_text()
    Path(check["detail"].split()[-1].rstrip(".")).unlink()
    w.roost("doctor")
    w.roost("outbox", "lead", "--retry", queued["id"])
    w.hears("afterwards")
