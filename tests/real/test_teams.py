"""Teams, where what Claude Code reports matters. Their other tests are in tests/simulated."""

import psutil

from support.plays import PROMPT, bash, call, gate, say, tool
from support.world import until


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


def test_a_wait_left_in_the_background_does_not_take_the_place_of_a_wake(stand_in):
    lead, worker = team(stand_in)
    id = stand_in.client.team_send("worker", stand_in.play("job", call(bash(gate("job")))))["id"]
    behind = stand_in.client.team_send("worker", "later")["id"]
    lead.answer_to(
        stand_in.play("p", call(bash(f"roost team wait {id} {behind}", run_in_background=True)), say("Waiting"))
    )
    worker.open("job")
    until(lambda: {"notification", "message"} <= {p["origin"] for t in lead.turns()[1:] for p in t["prompts"]})
    stand_in.client.stop("worker")
    assert stand_in.refusal("team", "message", id, "More", status=5)["code"] == "session_exited"
    assert stand_in.json("team", "release", id)["report"] == "ok"


def test_typing_gives_a_coordinator_its_turn_and_takes_a_workers_task_over(stand_in):
    lead, worker = team(stand_in, "--no-auto")
    lead.type(stand_in.play("turn", call(bash(gate("turn")))))
    lead.enters("turn")
    job = stand_in.play("job", call(bash(f"{gate('job')}; touch finished")))
    id = stand_in.json("team", "send", "worker", job, env=inside(lead))["id"]
    lead.type("never mind")
    until(lambda: stand_in.client.team()["dispatches_left"] == 0)
    worker.enters("job")
    worker.type("what does <task-notification> mean")
    becomes(stand_in, id, "failed", reason="taken_over")
    worker.open("job")
    worker.made("finished")
