"""A mixed team finishes twenty tasks while notifications arrive mid-turn and the daemon is killed twice."""

import contextlib
import json
import sqlite3
import sys
from collections import Counter

import psutil
import pytest

from support import programs
from support.driver import drivers
from support.plays import bash, call, say, subagent, tool
from support.world import is_running, until

TASKS = 20
CODEX = next(driver for driver in drivers() if driver.name == "codex")
COORDINATE = """
import json, sys, roost

def retried(verb, *args, **options):
    while True:
        try:
            return verb(*args, **options)
        except roost.RoostError as error:
            if error.code != "daemon_lost":
                raise

client = roost.Client()
if sys.argv[1:]:
    for worker, text in json.load(open(sys.argv[1])):
        retried(client.team_send, worker, text, key=text)
else:
    for task in retried(client.team_tasks):
        if task["state"] == "reported" and not task["more_expected"]:
            retried(client.team_release, task["id"], key=task["id"])
"""


def noisy(w, number):
    """Work that ends while the next command runs, so that its notification is taken within the turn."""
    name = f"noise-{number}"
    beginning = [
        [call(bash(f"echo {name}", run_in_background=True))],
        [call(subagent(w.play(name, say(name))))],
        [
            call(tool("ToolSearch", query="select:Monitor", max_results=1)),
            call(tool("Monitor", command=f"echo {name}", description=name, timeout_ms=60_000)),
        ],
    ][number // 5 % 3]
    is_queued = "cat ~/.claude/projects/*-$ROOST_SESSION/*.jsonl | grep -c '\"enqueue\"'"
    before, after = f"{is_queued} >queued; true", f'until [ "$({is_queued})" -gt "$(cat queued)" ]; do sleep 0.2; done'
    return [call(bash(before)), *beginning, call(bash(after))]


def kill_daemon_between_deliveries(w):
    """A kill between a long paste and its Enter can leave a prompt uncertain, which rightly fails its task."""

    def killed():
        daemon = psutil.Process(w.daemon_pid())
        with w.frozen(daemon.pid), contextlib.closing(sqlite3.connect(w.paths.database)) as db:
            messages = [json.loads(record) for (record,) in db.execute("SELECT record FROM messages")]
            if any(message["delivery"] == "queued" and message["typed_at"] for message in messages):
                return False
            daemon.kill()
        return until(lambda: not is_running(daemon))

    until(killed)


@pytest.mark.timeout(600)
def test_no_task_is_wrongly_failed_lost_or_doubled(w):
    if "codex" not in programs.installed():
        pytest.skip("codex is not installed: `make test` installs it when npm is there")
    lead = w.claude("lead", allow="Bash")
    workers = [*(w.claude(name, allow="Bash,Monitor") for name in "abc"), *(w.start(CODEX, name) for name in "de")]
    w.client.team_create("crew", "lead", [worker.name for worker in workers])
    (lead.folder / "coordinate.py").write_text(COORDINATE)
    release, orders = w.play("release", call(bash(f"{sys.executable} coordinate.py")), say("Released")), []
    for number in range(TASKS):
        worker, work = workers[number % 5], f"echo {number} >>done"
        steps = [*noisy(w, number), call(bash(work))] if worker.name in "abc" else [call(CODEX.running(work))]
        orders.append((worker.name, w.play(f"job-{number}", *steps, *[say(f"Report {number} {release}")] * 4)))
    (lead.folder / "orders").write_text(json.dumps(orders))
    lead.send(w.play("p", call(bash(f"{sys.executable} coordinate.py orders")), say("Delegated")))

    def completed():
        tasks = w.client.team_tasks("crew")
        assert [task for task in tasks if task["state"] == "failed"] == []
        return sum(task["state"] == "completed" for task in tasks)

    for count in (3, 11, TASKS):
        until(lambda: completed() >= count, lambda: w.roost("team", "tasks").stdout, timeout=180)  # noqa: B023
        if count < TASKS:
            kill_daemon_between_deliveries(w)
    assert [task["report"] for task in w.client.team_tasks()] == [f"Report {n} {release}" for n in range(TASKS)]
    done = [int(line) for worker in workers for line in (worker.folder / "done").read_text().split()]
    assert Counter(done) == Counter(range(TASKS))
    turns = [turn for worker in workers[:3] for turn in worker.turns() if turn["origin"] == "message"]
    assert [any(prompt["origin"] == "notification" for prompt in turn["prompts"]) for turn in turns] == [True] * 12
