"""A mixed team finishes its tasks while notifications arrive mid-turn and the daemon is killed twice."""

import contextlib
import json
import sqlite3
import sys
from collections import Counter

import psutil
import pytest

from support.driver import drivers
from support.model_steps import bash, call, say, subagent, tool
from support.world import is_running, until

pytestmark = pytest.mark.real_cli("claude", "codex")

CODEX = drivers()["codex"]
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


def noisy(world, number, kind):
    """Work that ends while the next command runs, so that its notification is taken within the turn."""
    name = f"noise-{number}"
    beginning = [
        [call(bash(f"echo {name}", run_in_background=True))],
        [call(subagent(world.play(name, say(name))))],
        [
            call(tool("ToolSearch", query="select:Monitor", max_results=1)),
            call(tool("Monitor", command=f"echo {name}", description=name, timeout_ms=60_000)),
        ],
    ][kind % 3]
    is_queued = "cat ~/.claude/projects/*-$ROOST_SESSION/*.jsonl | grep -c '\"enqueue\"'"
    before, after = f"{is_queued} >queued; true", f'until [ "$({is_queued})" -gt "$(cat queued)" ]; do sleep 0.2; done'
    return [call(bash(before)), *beginning, call(bash(after))]


def kill_daemon_between_deliveries(world):
    """A kill between a long paste and its Enter can leave a prompt uncertain, which rightly fails its task."""

    def killed():
        daemon = psutil.Process(world.daemon_pid())
        with world.frozen(daemon.pid), contextlib.closing(sqlite3.connect(world.paths.database)) as db:
            messages = [json.loads(record) for (record,) in db.execute("SELECT record FROM messages")]
            if any(message["delivery"] == "queued" and message["typed_at"] for message in messages):
                return False
            daemon.kill()
        return until(lambda: not is_running(daemon))

    until(killed)


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("claudes", "codexes", "rounds", "kills_after"),
    [
        pytest.param("a", "d", 3, (1, 3), id="6 tasks"),
        pytest.param("abc", "de", 4, (3, 11), id="20 tasks", marks=pytest.mark.long),
    ],
)
def test_no_task_is_wrongly_failed_lost_or_doubled(world, claudes, codexes, rounds, kills_after):
    lead = world.claude("lead", allow="Bash")
    workers = [
        *(world.claude(name, allow="Bash,Monitor") for name in claudes),
        *(world.start(CODEX, name) for name in codexes),
    ]
    total = rounds * len(workers)
    world.client.team_create("crew", "lead", [worker.name for worker in workers])
    (lead.folder / "coordinate.py").write_text(COORDINATE)
    release, orders = world.play("release", call(bash(f"{sys.executable} coordinate.py")), say("Released")), []
    for number in range(total):
        worker, work = workers[number % len(workers)], f"echo {number} >>done"
        steps = (
            [*noisy(world, number, number // len(workers)), call(bash(work))]
            if worker.name in claudes
            else [call(CODEX.running(work))]
        )
        orders.append((worker.name, world.play(f"job-{number}", *steps, *[say(f"Report {number} {release}")] * 4)))
    (lead.folder / "orders").write_text(json.dumps(orders))
    lead.send(world.play("p", call(bash(f"{sys.executable} coordinate.py orders")), say("Delegated")))

    def completed():
        tasks = world.client.team_tasks("crew")
        assert [task for task in tasks if task["state"] == "failed"] == []
        return sum(task["state"] == "completed" for task in tasks)

    for count in (*kills_after, total):
        until(lambda: completed() >= count, lambda: world.roost("team", "tasks").stdout, timeout=180)  # noqa: B023
        if count < total:
            kill_daemon_between_deliveries(world)
    assert [task["report"] for task in world.client.team_tasks()] == [f"Report {n} {release}" for n in range(total)]
    done = [int(line) for worker in workers for line in (worker.folder / "done").read_text().split()]
    assert Counter(done) == Counter(range(total))
    turns = [turn for worker in workers[: len(claudes)] for turn in worker.turns() if turn["origin"] == "message"]
    assert [any(prompt["origin"] == "notification" for prompt in turn["prompts"]) for turn in turns] == [
        True
    ] * rounds * len(claudes)
