"""Teams, with the real Claude Code."""

import psutil
import pytest

from support.plays import PROMPT, bash, call, gate, say, tool
from support.world import throughout, until


def team(w, *options, worker_may="Bash"):
    lead, worker = w.claude("lead", allow="Bash"), w.claude("worker", allow=worker_may)
    w.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", *options)
    return lead, worker


def inside(agent):
    return psutil.Process(agent["pid"]).environ()


def becomes(w, id, state, **fields):
    def task():
        return w.client.team_task(id)

    until(lambda: ({"state": state} | fields).items() <= task().items(), lambda: f"{state} {fields}: {task()}")


def in_owner_turn(w, lead, prompt=None):
    (prompt or lead.send)(w.play("turn", call(bash(gate("turn")))))
    lead.enters("turn")


def test_a_coordinator_delegates_by_tool_is_woken_and_releases(w):
    lead, _ = team(w)
    release = w.play("release", call(tool("mcp__roost__team_release", task="worker")), say("All done"))
    job = w.play("job", call(tool("mcp__roost__team_checkpoint", unfinished=[])), say(f"Did it {release}"))
    lead.answer_to(w.play("p", call(tool("mcp__roost__team_send", worker="worker", text=job)), say("Delegated")))
    lead.becomes("idle", last_answer="All done")
    [task] = w.json("team", "tasks", "crew")
    assert [(change["state"], change["by"]) for change in task["history"]] == [
        ("queued", "session:lead"),
        *((state, "roost") for state in ("dispatching", "running", "reported")),
        ("completed", "session:lead"),
    ]
    assert task["report"] == f"Did it {release}"


def test_roles_are_told_with_no_turn_and_survive_compaction(w):
    lead, _ = team(w)
    lead.answer_to("hello")
    lead.send("/compact", command=True, wait=True)
    lead.answer_to("again")
    until(lambda: "You coordinate team crew" in lead.transcript().partition('"compact_boundary"')[2], lead.report)
    assert len(lead.turns()) == 2
    w.roost("team", "close", "crew")
    assert not list((w.root / "roost" / "spool").glob("*.role"))


def test_a_later_turn_replaces_the_report_across_a_crash(w):
    _, worker = team(w, "--no-auto")
    job = w.play("job", call(bash(gate("build"), run_in_background=True)), say("Building"), say("Built"))
    id = w.json("team", "send", "worker", job, "--key", "k")["id"]
    becomes(w, id, "reported", report="Building", more_expected=True)
    behind = w.client.team_send("worker", w.play("next", say("Second")))["id"]
    w.kill_daemon()
    worker.open("build")
    worker.sees("Built")
    assert "| Built" in w.roost("team", "wait", id).stdout
    assert w.json("team", "send", "worker", job, "--key", "k")["id"] == id
    assert w.refusal("team", "send", "worker", "other", "--key", "k")["code"] == "key_reused"
    assert [w.json("team", "release", "worker", "--key", "r")["id"] for _ in range(2)] == [id, id]
    becomes(w, behind, "reported", report="Second")


def test_answers_local_commands_and_shell_mode_do_not_take_a_task_over(w):
    _, worker = team(w, worker_may=None)
    id = w.client.team_send("worker", w.play("job", call(bash(gate("job"))), say("Did it")))["id"]
    worker.press_until("Enter", gone=PROMPT)
    worker.enters("job")
    worker.type("/status")
    worker.press_until("Escape", gone="esc to close")
    worker.type("!touch aside")
    worker.open("job")
    worker.made("aside")
    worker.stays("idle")
    becomes(w, id, "reported", report="Did it")


def test_a_pasted_notification_is_typing(w):
    _, worker = team(w, "--no-auto")
    id = w.client.team_send("worker", w.play("job", call(bash(gate("job"))), say("Did it", wait=1)))["id"]
    worker.enters("job")
    worker.type("<task-notification><task-id>abc</task-id><status>completed</status></task-notification>")
    worker.records('"operation":"enqueue"')  # or it could miss the tool's end, and be a turn of its own
    worker.open("job")
    becomes(w, id, "failed", reason="taken_over")
    worker.becomes("idle")
    worker.type("<system-reminder>at rest")
    until(lambda: [turn["origin"] for turn in worker.turns()] == ["message", "typed"], worker.turns)


def test_a_wait_left_in_the_background_does_not_take_the_place_of_a_wake(w):
    lead, worker = team(w)
    id = w.client.team_send("worker", w.play("job", call(bash(gate("job")))))["id"]
    behind = w.client.team_send("worker", "later")["id"]
    lead.answer_to(w.play("p", call(bash(f"roost team wait {id} {behind}", run_in_background=True)), say("Waiting")))
    worker.open("job")
    until(lambda: {"notification", "message"} <= {p["origin"] for t in lead.turns()[1:] for p in t["prompts"]})
    w.client.stop("worker")
    assert w.refusal("team", "message", id, "More", status=5)["code"] == "session_exited"
    assert w.json("team", "release", id)["report"] == "ok"


def test_typing_takes_a_task_over_and_leaves_the_work_alone(w):
    lead, worker = team(w, "--no-auto")
    id = w.client.team_send("worker", w.play("job", call(bash(f"{gate('job')}; touch finished"))))["id"]
    worker.enters("job")
    worker.type("what does <task-notification> mean")
    becomes(w, id, "failed", reason="taken_over")
    worker.open("job")
    worker.made("finished")
    assert [len(w.json("team", "inbox", env=env)) for env in (None, inside(lead), inside(lead))] == [1, 1, 0]
    sequel = w.json("team", "continue", id, w.play("on", say("Went on")))
    becomes(w, sequel["id"], "reported", continues=id, report="Went on")


@pytest.mark.parametrize("how", ["send", "type"])
def test_an_owner_turn_lasts_until_other_input(w, how):
    lead, _ = team(w, "--no-auto")
    assert w.refusal("team", "send", "worker", "hello", env=inside(lead))["code"] == "owner_turn_required"
    in_owner_turn(w, lead, getattr(lead, how))
    w.roost("team", "send", "worker", "hello", env=inside(lead))
    lead.type("never mind")
    until(lambda: w.client.team()["dispatches_left"] == 0)
    assert w.refusal("team", "send", "worker", "hello", env=inside(lead))["code"] == "owner_turn_required"
    assert len(w.client.team_tasks()) == 1


def test_replies_checkpoints_and_follow_ups(w):
    lead, worker = team(w, "--no-auto")
    talk = "roost team reply 'Which branch?' && roost team checkpoint 'the docs'"
    id = w.client.team_send("worker", w.play("job", call(bash(f"{talk} && {gate('job')}")), say("Half")))["id"]
    assert "| Which branch?" in w.roost("team", "wait", id, env=inside(lead)).stdout
    worker.open("job")
    becomes(w, id, "reported")
    assert w.refusal("team", "release", id)["code"] == "unfinished_work"
    w.roost("team", "message", id, w.play("more", call(bash("roost team checkpoint")), say("Whole")))
    becomes(w, id, "reported", report="Whole", generation=2, unfinished=[])
    assert w.refusal("team", "release", id, "--generation", "1")["code"] == "stale_generation"
    assert w.json("team", "release", id, "--generation", "2")["state"] == "completed"


def test_a_coordinators_check_needs_the_person_once_and_then_gates_the_release(w):
    lead, worker = team(w, "--no-auto")
    in_owner_turn(w, lead)
    sending = w.spawn("team", "send", "worker", "hello", "--check", "cat proof", env=inside(lead))
    w.client.answer(lead.ask()["id"], "allow")
    assert sending.wait() == 0
    w.roost("team", "wait", "worker")
    assert "No such file" in w.refusal("team", "release", "worker", env=inside(lead))["message"]
    (worker.folder / "proof").touch()
    w.roost("team", "release", "worker", env=inside(lead))
    w.roost("team", "send", "worker", "again", "--check", "cat proof", env=inside(lead))
    assert worker["team"] == "crew"


def test_cancelling_interrupts_the_worker_and_its_next_task_goes_out(w):
    _, worker = team(w, "--no-auto")
    first = w.client.team_send("worker", w.play("job", call(bash(gate("job")))))["id"]
    second = w.client.team_send("worker", w.play("next", say("Second")))["id"]
    worker.enters("job")
    assert w.json("team", "cancel", first)["state"] == "cancelled"
    becomes(w, second, "reported", report="Second")


def test_a_workers_death_fails_its_task_and_wakes_the_coordinator(w):
    lead, worker = team(w)
    id = w.client.team_send("worker", w.play("job", call(bash(gate("job")))))["id"]
    worker.enters("job")
    psutil.Process(worker["pid"]).kill()
    becomes(w, id, "failed", reason="exited")
    w.hears(f"worker failed task {id}")
    w.roost("rm", "worker")
    assert w.client.team()["workers"] == []
    w.roost("rm", lead.name, "--force")
    assert (w.client.teams(), w.client.team("crew")["state"], len(w.client.team_tasks("crew"))) == ([], "closed", 1)


def test_forming_and_refusals(w):
    lead, worker = team(w, "--key", "made")
    w.claude("third")
    w.roost("team", "create", "crew", "--coordinator", "lead", "--worker", "worker", "--key", "made")
    id = w.client.team_send("worker", w.play("job", call(bash(gate("job")))))["id"]
    for args, env, code in [
        (["create", "crew", "--coordinator", "third"], None, "name_taken"),
        (["create", "other", "--coordinator", "third", "--worker", "worker"], None, "already_in_team"),
        (["add", "crew", "nobody"], None, "unknown_session"),
        (["add", "crew", "third"], inside(lead), "forbidden"),
        (["send", "third", "hello"], None, "unknown_worker"),
        (["send", "worker", "x" * 65537], None, "message_too_large"),
        *(
            ([verb, *rest], inside(worker), "not_coordinator")
            for verb, *rest in (["send", "worker", "x"], ["cancel", id])
        ),
        (["reply", "x", "--task", id], inside(lead), "not_a_worker"),
        (["remove", "crew", "worker"], None, "tasks_active"),
        (["close", "crew"], None, "tasks_active"),
        (["release", "nonesuch"], None, "unknown_task"),
        (["show", "other"], None, "unknown_team"),
    ]:
        assert w.refusal("team", *args, env=env)["code"] == code, args
    assert w.refusal("send", "worker", "hello", env=inside(lead))["code"] == "forbidden"
    throughout(lambda: len(w.client.team_tasks()) == len(w.client.teams()) == 1, "nothing has changed", 0.1)
    w.roost("team", "add", "crew", "third")
    w.roost("team", "drain", "crew")
    assert w.refusal("team", "send", "third", "hello")["code"] == "team_draining"
    w.roost("team", "resume", "crew")
    w.roost("team", "remove", "crew", "worker", "--force")
    assert (w.client.team_task(id)["state"], w.json("team", "show")["workers"]) == ("cancelled", ["third"])
