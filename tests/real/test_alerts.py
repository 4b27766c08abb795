"""Alerts reach their targets once, and only when they matter."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.plays import PROMPT, REFUSAL, bash, call, gate, say, subagent
from support.world import throughout, until


@pytest.fixture
def alerts(w):
    (file := w.root / "alerts").touch()
    w.configure(f'[alerts]\ndesktop = false\ncommand = "cat >>{file}"')
    return lambda: [(alert["kind"], alert["body"]) for alert in map(json.loads, file.read_text().splitlines())]


def comes_to(alerts, *expected):
    until(lambda: len(alerts()) >= len(expected), alerts)
    throughout(lambda: alerts() == list(expected), alerts)


def test_one_alert_for_each_event_and_none_for_a_restart(w, alerts):
    a = w.claude()
    a.send(w.play("p", call(bash("touch made")), say("Done")))
    expected = [("needs_input", "Bash: touch made")]
    comes_to(alerts, *expected)
    w.kill_daemon()
    w.client.answer(a.ask()["id"], "allow")
    comes_to(alerts, *(expected := [*expected, ("settled", "Done")]))
    w.kill_daemon()
    a.send(w.play("q", REFUSAL))
    until(lambda: len(alerts()) == 3)
    assert [kind for kind, _ in alerts()] == ["needs_input", "settled", "failed"]


def test_none_for_a_subagent_or_a_turn_that_will_continue(w, alerts):
    a = w.claude(allow="Bash")
    child = w.play("child", call(bash(gate("child"))), say("Child done"))
    a.send(w.play("p", say("First")))
    a.send(w.play("q", call(subagent(child)), say("Delegated"), say("All done")))
    a.stays("background")
    a.open("child")
    comes_to(alerts, ("settled", "All done"))


def test_none_for_a_session_that_is_being_watched(w, alerts):
    a = w.claude()
    terminal = w.terminal("attach", "a")
    a.becomes("idle", attached=True)
    a.send(w.play("p", call(bash("touch made")), say("Done")))
    a.stays("needs_input")
    a.press_until("Enter", gone=PROMPT)
    a.stays("idle")
    terminal.keys("C-q")
    a.stays("idle", attached=False)
    assert alerts() == []


@pytest.mark.linux  # for notify-send
def test_the_desktop_alert_is_on_by_default_stays_text_and_is_withdrawn(w):
    os.unlink(w.paths.config)
    w.script("notify-send", f'printf "%s\\n" "$@" >>{w.root}/shown; echo 41')
    w.script("gdbus", f'echo "$@" >>{w.root}/closed')
    a = w.claude()
    a.send(w.play("p", call(bash("touch '<b>' $(echo x)"))))
    until(lambda: (w.root / "shown").exists() and "touch" in (w.root / "shown").read_text())
    assert (w.root / "shown").read_text().endswith("--\na needs input\nBash: touch '&lt;b&gt;' $(echo x)\n")
    a.press_until("Escape", gone=PROMPT)
    until(lambda: (w.root / "closed").exists() and (w.root / "closed").read_text().endswith("CloseNotification 41\n"))


@pytest.mark.linux  # for notify-send
def test_a_hanging_target_delays_nothing_else(w):
    w.configure(f'[alerts]\ncommand = "cd {w.root}; {gate("hang")}"')
    w.script("notify-send", f"echo >>{w.root}/shown")
    a = w.claude()
    for count in (1, 2):
        a.send("hello")
        until(lambda: (w.root / "shown").exists() and len((w.root / "shown").read_text()) == count)  # noqa: B023
    assert (w.root / "hang.entered").exists()


def test_alerts_test_tries_each_target_and_keeps_urls_secret(bare):
    posted = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        urls = [f"json://127.0.0.1:{server.server_port}/hush", "nonesuch://hush"]
        bare.configure(f'[alerts]\ndesktop = false\nurls = {json.dumps(urls)}\ncommand = "echo broken >&2; exit 1"')
        checks = bare.json("alerts", "test", status=1)
    assert [(check["ok"], check["detail"]) for check in checks] == [
        (True, "sent"),
        (False, "Apprise does not understand this URL"),
        (False, "broken"),
    ]
    assert [alert["title"] for alert in posted] == ["roost alerts work"]
    assert "hush" not in json.dumps(checks) + (bare.root / "roost" / "daemon.log").read_text()


@pytest.mark.linux  # for notify-send
def test_a_target_that_fails_is_tried_again_across_a_restart_while_the_alert_is_true(stand_in):
    w = stand_in
    w.configure(f'[alerts]\ncommand = "cd {w.root}; echo >>tried; [ -e online ] && cat >>alerts"')
    w.script("notify-send", f"echo >>{w.root}/shown")
    read, unread = w.claude("read"), w.claude("unread")
    for agent in (read, unread):
        agent.send("hello")
    until(lambda: (w.root / "tried").exists() and len((w.root / "tried").read_text()) >= 4)
    w.client.read("read")
    w.kill_daemon()
    (w.root / "online").touch()
    w.client.daemon_start()

    def told():
        return [json.loads(line)["session"] for line in (w.root / "alerts").read_text().splitlines()]

    until(lambda: (w.root / "alerts").exists() and "unread" in told())
    throughout(lambda: told().count("unread") == 1, told)
    assert len((w.root / "shown").read_text()) == 2
