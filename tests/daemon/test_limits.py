"""What is past a stated limit is refused, by a daemon that has too little memory to take it in first."""

import contextlib
import json
import socket

import psutil
import pytest

from roost import Client, RoostError
from support.projects import new_checkout
from support.world import until

KIB, MIB = 2**10, 2**20
HEADROOM = 256 * MIB
pytestmark = pytest.mark.linux  # only there can another process's memory be capped


@pytest.fixture
def capped(world):
    world.claude()
    daemon = psutil.Process(world.daemon_pid())
    cap = daemon.memory_info().data + HEADROOM
    daemon.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    yield world
    assert world.daemon_pid() == daemon.pid


def refusal(call, *args, **options):
    with pytest.raises(RoostError) as raised:
        call(*args, **options)
    assert len(raised.value.words) < 11 * KIB, "an error repeats what was too large"
    return raised.value.code


def post(world, path, length, chunks):
    """The status, and how many bytes were sent before the daemon would take no more."""
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(world.paths.api_socket)
        head = f"POST /v1{path} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
        sent = 0
        try:
            link.sendall(head.encode())
            for chunk in chunks:
                link.sendall(chunk)
                sent += len(chunk)
        except OSError:
            pass
        return int(link.recv(100).split()[1]), sent


def test_a_huge_request_is_cut_off_and_a_costly_one_is_not_built(capped):
    status, sent = post(capped, "/sessions/a/messages", 4096 * MIB, (b" " * MIB for _ in range(4096)))
    assert (status, sent < 16 * MIB) == (413, True)
    costly = {
        "nesting": b"[" * (7 * MIB),
        "wrong items": b'{"folder":"/none","args":[' + b"0," * (3 * MIB) + b"0]}",
        "lists": b'{"folder":"/none","args":[' + b"[]," * (2 * MIB) + b"0]}",
        "unknown keys": json.dumps(dict.fromkeys(range(600_000), 0)).encode(),
        "digits": b'{"folder":' + b"9" * (7 * MIB) + b"}",
    }
    statuses = {name: post(capped, "/sessions", len(body), [body])[0] for name, body in costly.items()}
    assert all(400 <= status < 500 for status in statuses.values()), statuses


def test_sizes(capped):
    client, folder = capped.client, new_checkout(capped.folder("work/repository"))
    folder.write(".roost.toml", "")
    with (folder.path / ".roost.toml").open("wb") as file:
        file.truncate(4096 * MIB)
    assert refusal(client.new, folder.path, worktree=True) == "bad_settings"
    for size in (41, 4 * MIB):
        assert refusal(client.new, folder.path, name="x" * size) == "bad_name"
    assert refusal(client.send, "a", "x" * (MIB + 1)) == "message_too_large"
    assert refusal(client.send, "a", "x" * (8 * MIB)) == "request_too_large"
    assert refusal(client.goal_start, "a", "x" * (64 * KIB + 1)) == "message_too_large"
    assert refusal(client.goal_start, "a", "Go", max=1001) == "bad_cap"
    assert refusal(client.goal_start, "a", "Go", check="#" * 4097) == "bad_check"
    assert refusal(client.wait, "x" * 7 * MIB) == "unknown_session"
    assert capped.refusal("ls", env={"ROOST_HOME": str(capped.root / ("x" * 97))})["code"] == "bad_home"


def test_a_full_outbox(capped):
    capped.claude("held", trusted=False)
    for number in range(1000):
        capped.client.send("held", str(number))
    assert refusal(capped.client.send, "held", "one more") == "outbox_full"


def test_a_teams_texts_tasks_and_notices(capped):
    capped.claude("worker", trusted=False)
    capped.client.team_create("crew", "a", ["worker"], auto=False)
    assert refusal(capped.client.team_send, "worker", "x" * (64 * KIB + 1)) == "message_too_large"
    for _ in range(64):
        capped.client.team_send("worker", "x" * 64 * KIB)
    assert refusal(capped.client.team_send, "worker", "One more") == "limit_reached"
    task = capped.client.team_tasks("crew")[0]["id"]
    for _ in range(256 - len(capped.client.team_inbox("crew"))):
        with contextlib.suppress(RoostError):  # roost may have added a notice of its own
            capped.client.team_reply("News", task=task)
    assert refusal(capped.client.team_reply, "One more", task=task) == "limit_reached"


def test_a_teams_members(capped):
    names = [capped.claude(f"w{number}").name for number in range(20)]
    assert refusal(capped.client.team_create, "crew", "a", names) == "limit_reached"


def test_the_sessions_that_an_agent_starts(capped):
    capped.configure("[alerts]\ndesktop = false\n[limits]\nsessions = 1\ndepth = 1")

    def agent(name):
        return Client(psutil.Process(capped.client.show(name)["pid"]).environ())

    folder = capped.folder("work/a")
    agent("a").new(folder, name="child")
    assert [refusal(agent(name).new, folder) for name in ("a", "child")] == ["limit_reached"] * 2


def test_what_an_agent_or_a_check_produces_is_not_read_whole(capped):
    client, checkout = capped.client, new_checkout(capped.folder("work/a"))
    launch = next((capped.root / "roost/launches").iterdir()).name
    with (hook := capped.root / "roost/spool" / f"{launch}.{client.show('a')['pid']}.1.hook").open("wb") as file:
        file.truncate(4096 * MIB)
    until(lambda: not hook.exists(), "the payload is passed over")
    checkout.write("large.txt", "a line of text\n" * MIB)
    assert client.diff("a")["truncated"]
    client.goal_start("a", "Go", check="yes", max=1)
    until(lambda: "256 MiB" in json.dumps(client.goal("a")), lambda: client.goal("a"), timeout=120)
