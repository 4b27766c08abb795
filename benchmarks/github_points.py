"""Measures how many of GitHub's 5,000 points an hour polling uses, as counted by the test server."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.github.server import GitHub
from support.projects import Project
from support.world import World, until

from .results import Figure

PULLS, PENDING, BOARDS = 50, 5, 4
POLL = 10
# Every polling interval divides a minute, so all minutes cost the same once the back-off has reached its maximum.
BACKED_OFF_AFTER, MINUTES = 130, 3


def points():
    github = GitHub()
    with World({}) as world:
        world.use_stand_in()
        project = Project(world, github)
        project.configure(poll=POLL)
        for number in range(PULLS):
            pull = project.repository.pull(f"s{number}", check="IN_PROGRESS" if number < PENDING else "SUCCESS")
            for job in range(10):
                pull.check(f"job {job}")
            pull.review("alice", "APPROVED")
            pull.thread("helper[bot]", "A remark that stays unresolved")
            world.client.new(project.path, worktree=pull.branch)
        until(lambda: sum(session["status"] == "ready" for session in world.client.ls()) == PULLS - PENDING)
        start = math.ceil((time.time() + BACKED_OFF_AFTER) / POLL) * POLL - POLL / 2
        time.sleep(start + MINUTES * 60 - time.time())
        with ThreadPoolExecutor(BOARDS) as pool:
            closed = threading.Event()
            boards = [pool.submit(_board, world.client, closed) for _ in range(BOARDS)]
            time.sleep(start + 2 * MINUTES * 60 - time.time())
            closed.set()
            for board in boards:
                board.result()
        assert not any(pull["problem"] for session in world.client.ls() for pull in session["pull_requests"])
    github.close()
    hourly = [60 * sum(r.points for r in github.requests if (r.at - start) // 60 == n) for n in range(2 * MINUTES)]
    name = f"{PULLS} pull requests, {PENDING} pending"
    yield Figure(name, "/h", hourly[:MINUTES], p95_at_most=999)
    yield Figure(f"the same with {BOARDS} boards", "/h", hourly[MINUTES:], p95_at_most=999)


def _board(client, closed):
    while not closed.wait(2):
        for session in client.ls():
            client.pr_show(session["name"], refresh=False)
