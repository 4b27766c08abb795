"""A request that is sent again with its key starts nothing twice."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from roost import RoostError
from support.projects import new_checkout


@pytest.fixture
def client(world):
    return world.client


def test_a_goal_is_started_once_even_after_it_has_ended_and_the_daemon_has_died(world, client):
    client.new(world.folder("a"), trust=True)
    first = client.goal_start("a", "Make it pass", key="k")
    client.goal_stop("a")
    world.kill_daemon()
    again = client.goal_start("a", "Make it pass", key="k")
    assert (again["started_at"], again["state"]) == (pytest.approx(first["started_at"], abs=0.01, rel=0), "stopped")
    with pytest.raises(RoostError, match="used for another request"):
        client.goal_start("a", "Make it fast", key="k")
    assert client.goal_start("a", "Make it pass", key="other")["state"] == "active"


def test_a_session_is_started_once_by_requests_that_overlap_or_follow_a_crash(world, client):
    folder = new_checkout(world.folder("repository")).path

    def start(_=None, **changes):
        return client.new(folder, **{"worktree": True, "trust": True, "prompt": "hello", "key": "k"} | changes)["name"]

    with ThreadPoolExecutor() as pool:
        (name,) = set(pool.map(start, range(3)))
    world.kill_daemon()
    assert [start()] == [session["name"] for session in client.ls()] == [name]
    assert len(client.outbox(name, all=True)) == 1
    with pytest.raises(RoostError, match="used for another request"):
        start(prompt="goodbye")


def test_a_key_counts_until_the_next_goal_and_is_deleted_with_its_session(world, client):
    first = client.new(world.folder("a"), trust=True, key="k")
    for text, key in (("Make it pass", "k"), ("Make it fast", "other"), ("Make it small", "k")):
        assert client.goal_start("a", text, key=key)["text"] == text
        client.goal_stop("a")
    assert stored_keys(world) == 4
    client.rm("a", force=True)
    assert stored_keys(world) == 0
    assert client.new(world.folder("a"), trust=True, key="k")["created_at"] > first["created_at"]


def stored_keys(world):
    with closing(sqlite3.connect(f"file:{world.paths.database}?mode=ro", uri=True)) as database:
        return database.execute("SELECT count(*) FROM request_keys").fetchone()[0]
