"""Upgrades, between real copies of the package that are each installed in an environment of their own."""

import itertools
import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import psutil
import pytest

from roost import Client, RoostError
from roost.core.versions import version_key
from support.driver import for_each_agent
from support.model_steps import bash, call, gate, say
from support.releases import Release
from support.world import is_running, throughout, until

pytestmark = pytest.mark.cold_start


@pytest.fixture
def world(world):
    """The test's own client only watches."""
    world.client = Client(world.env, start_daemon=False)
    return world


def starts(world):
    return Path(world.paths.log).read_text().count(" as process ")


def version(world):
    return world.client.daemon_status()["version"]


def test_versions_are_ordered_as_packages_are():
    rising = ["?", "0.9", "0.10.dev1", "0.10a1", "0.10rc1.dev2", "0.10rc1", "0.10", "0.10.post0", "0.10.1", "1"]
    assert all(version_key(low) < version_key(high) for low, high in itertools.pairwise(rising))
    assert version_key("1.0.0+local") == version_key("1")


def test_racing_commands_replace_an_older_daemon_once_and_never_a_newer(world):
    old, new = Release(world, "old", "0.9.0").use(), Release(world, "new", "0.10.0")
    a = world.claude(allow="Bash")
    pid, waiter = a["pid"], world.spawn("send", "a", world.play("p", call(bash(gate("g"))), say("Done")), "--wait")
    a.enters("g")
    new.use()
    assert world.json("daemon", "status")["version"] == "0.9.0"
    racers = [world.spawn("send", "a", f"racer {n}") if n % 2 else world.spawn("ls") for n in range(8)]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers if racer.wait()] == []
    assert (version(world), starts(world), a["pid"], len(world.client.outbox("a", all=True))) == ("0.10.0", 2, pid, 5)
    a.open("g")
    assert (waiter.communicate()[0], waiter.returncode) == ("Done\n", 0)
    new.remove()
    old.use()
    world.roost("ls")
    assert (version(world), starts(world)) == ("0.10.0", 2)


def test_a_launch_that_is_under_way_finishes_first(world):
    folder = world.folder("work/a")
    world.wrap("claude", 'touch entered; until [ -e open ]; do sleep 0.05; done; exec "$real" "$@"')
    Release(world, "old", "1").use()
    launch = world.spawn("new", str(folder))
    until((folder / "entered").exists)
    Release(world, "new", "2").use()
    newer = world.spawn("ls")
    until(lambda: world.paths.start_lock in [file.path for file in psutil.Process(newer.pid).open_files()])
    throughout(lambda: launch.poll() is None, "the launch is not cut off")
    (folder / "open").touch()
    assert (launch.wait(), newer.wait(), version(world)) == (0, 0, "2")


def test_the_service_stays_through_a_replacement(world):
    Release(world, "old", "1").use()
    service = world.spawn("daemon", "run")
    until(lambda: world.paths.daemon_lock in [file.path for file in psutil.Process(service.pid).open_files()])
    Release(world, "new", "2").use()
    world.roost("ls")
    assert (version(world), service.poll()) == ("2", None)
    service.terminate()
    assert (service.wait(), version(world)) == (0, None)


def test_broken_settings_keep_the_old_daemon_since_no_other_could_start(world):
    Release(world, "old", "1").use()
    world.roost("ls")
    Release(world, "new", "2").use()
    world.configure("broken")
    assert "warning" in world.roost("ls").stderr
    assert version(world) == "1"


@for_each_agent("claude", "codex", "pi")
def test_an_agent_keeps_its_hooks_and_its_roost_when_the_package_is_removed(world, driver):
    old = Release(world, "old", "1").use()
    given, save = world.root / "given.json", "import json, os; print(json.dumps(dict(os.environ)))"
    world.wrap(driver.name, f'{sys.executable} -c "{save}" >{given}; exec "$real" "$@"')
    a = world.start(driver)
    env, daemon = json.loads(given.read_text()), psutil.Process(world.client.daemon_status()["pid"])

    def own_roost(*words):
        return subprocess.run(["roost", *words], env=env, capture_output=True, text=True, check=True).stdout

    def approved(file):
        message = a.send(world.play(file, call(driver.asking(f"touch {file}")), say(file)))
        world.client.answer(a.ask()["id"], "allow")
        a.made(file)
        assert world.client.wait_message(message["id"], timeout=60)["answer"] == file

    waiter = world.spawn("wait", "a", "--until", "exited")
    until(lambda: psutil.Process(waiter.pid).net_connections("unix"), "the waiter connects")
    old.remove()
    assert ("idle" in own_roost("ls"), "roost" in own_roost("skill")) == (True, True)
    approved("first")
    assert world.client.daemon_status()["pid"] == daemon.pid

    Release(world, "moved", "1")
    subprocess.run([world.root / "moved/bin/python", "-m", "roost", "ls"], env=world.env, check=True)
    assert starts(world) == 2
    until(lambda: not is_running(daemon))
    approved("second")
    world.client.daemon_stop()
    assert json.loads(own_roost("show", "a", "--json"))["last_answer"] == "second"  # only a whole package starts one
    assert [word["problem"] for word in world.client.explain("a")["sources"] if word["problem"]] == []
    world.client.stop("a")
    assert (waiter.communicate()[1].count("Traceback"), waiter.returncode) == (0, 0)


def test_tools_are_refused_while_the_package_lacks_them_and_served_once_it_is_whole(world):
    [tools] = Release(world, "old", "1").use().root.glob("lib/*/site-packages/roost/api/tools.py")
    aside = tools.rename(tools.with_suffix(".aside"))
    token = psutil.Process(world.claude()["pid"]).environ()["ROOST_TOKEN"]

    def listed():
        url = f"http://127.0.0.1:{Path(world.paths.tools_port).read_text()}/mcp"
        headers = {"accept": "application/json, text/event-stream", "authorization": f"Bearer {token}"}
        return httpx.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers, timeout=40)

    refused = listed()
    assert (refused.status_code, "roost.api.tools" in refused.text) == (503, True)
    aside.rename(tools)
    assert "goal_done" in listed().text


@pytest.mark.parametrize("is_read", [False, True])
def test_a_change_is_asked_of_the_next_daemon_only_if_the_last_never_read_it(world, is_read):
    heard, client = [], Client(world.env)

    def serve():
        with listener.accept()[0] as link:
            link.recv(65536, 0 if is_read else socket.MSG_PEEK)
        while not heard:
            with listener.accept()[0] as link:
                if request := link.recv(65536):
                    heard.append(request.split()[0])
                    link.sendall(b"HTTP/1.0 200 OK\r\n\r\n{}")

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(world.paths.api_socket)
        listener.listen()
        (server := threading.Thread(target=serve, daemon=True)).start()
        if is_read:
            with pytest.raises(RoostError, match="went away"):
                client.send("a", "hello")
            client.ls()
        else:
            client.send("a", "hello")
        server.join()
    assert heard == [b"GET" if is_read else b"POST"]
