"""Sessions on another machine, driven from this one through a real sshd."""

import json
import subprocess
import sys

import httpx
import psutil
from playwright.sync_api import expect

from support.plays import bash, call, say
from support.projects import use_stand_in
from support.world import Agent, until
from web import browsing


def test_a_session_is_started_prompted_answered_and_removed_from_here(w, box):
    w.claude("a")
    for machine in (w, box):
        machine.folder("home/code/api")
    new = ["new", str(w.home / "code" / "api"), "--host", "box", "--name", "a", "--trust"]
    assert w.roost(*new, "--", "--permission-mode", "manual", env={"SECRET": "of this machine"}).stdout == "box/a\n"
    there = Agent(box, "a")
    assert there.folder == box.home / "code" / "api"
    assert "SECRET" not in psutil.Process(there["pid"]).environ()
    assert [(s["name"], s["host"]) for s in w.json("ls")] == [("a", None), ("box/a", "box")]

    following = w.spawn("feed", "--follow", "--json")
    message = w.json("send", "box/a", box.play("p", call(bash("touch made")), say("Done")), "--wait", status=3)
    ask = json.loads(following.stdout.readline())
    assert (ask["session"], w.json("feed"), w.json("ls")[0]["asks"]) == ("box/a", [ask], [ask["id"]])
    behind = w.json("send", "box/a", "never mind")["id"]
    assert w.json("outbox", "box/a", "--cancel", behind)[0]["delivery"] == "cancelled"
    w.client.answer(ask["id"], "allow")
    assert w.client.feed() == []
    assert w.roost("wait", "--message", message["id"]).stdout == "Done\n"
    assert [s["name"] for s in w.json("wait", "box/a", "a", "--timeout", "30")] == ["box/a", "a"]
    assert w.json("log", "box/a")[0]["prompts"][0]["message"] == message["id"]
    assert [e["state"] for e in w.json("events") if e["session"] == "box/a"][-3:] == ["needs_input", "working", "idle"]
    assert w.refusal("wait", "box/a", "--until", "failed", "--timeout", "0", status=124)["code"] == "timeout"

    w.roost("stop", "box/a")
    refusal = w.refusal("send", "box/a", "more", status=5)
    assert (refusal["message"], refusal["hint"]) == (
        "box: a has exited (stopped)",
        "`roost resume box/a` brings it back.",
    )
    assert w.json("resume", "box/a")[0]["state"] == "idle"
    w.client.rm("box/a", force=True)
    assert [s["name"] for s in w.client.ls()] == ["a"]


def test_held_messages_are_released_cancelled_and_sent_again_by_their_ids_here(bare, box):
    use_stand_in(box)
    there = box.claude()
    there.send(box.play("p", call(bash("touch made"))))
    there.ask()
    first, second = (bare.client.send("box/a", text)["id"] for text in ("first", "second"))
    bare.roost("interrupt", "box/a")
    bare.roost("wait", "box/a", status=3)
    bare.roost("outbox", "box/a", "--resume", second)
    assert bare.client.wait_message(second)["outcome"] == "finished"
    bare.client.cancel("box/a", [first])
    bare.client.send("box/a", box.play("q", call(bash("touch made"))), wait=True)
    [copy] = bare.client.retry("box/a", [first])
    assert (bare.client.message(first)["retried_as"], copy["id"][:4]) == (copy["id"], "box/")
    assert [(m["id"], m["session"]) for m in bare.client.stop("box/a")["cancelled"]] == [(copy["id"], "box/a")]


def test_attach_and_both_boards_show_its_terminal(w, box):
    there = box.claude("a")
    terminal = w.terminal("attach", "box/a")
    there.becomes("idle", attached=True)
    terminal.sees("Claude Code")
    terminal.type(box.play("p", say("Heard over ssh")))
    terminal.sees("Heard over ssh")
    terminal.keys("C-q")
    terminal.sees("back with status 0")

    board = w.terminal()
    board.sees("box/a")
    board.sees("Claude Code")

    browsing.configure(w)
    with browsing.chromium() as browser:
        page = browsing.Board(browser, w).page
        page.get_by_role("link", name="box/a").first.click()
        page.get_by_role("link", name="Terminal").click()
        screen = page.locator("[data-live=true] .xterm-rows")
        expect(screen).to_contain_text("Heard over ssh")
        screen.click(force=True)
        page.keyboard.type("typed afar")
        there.sees("typed afar")
        page.get_by_role("link", name="Timeline").click()
        expect(page.locator("main")).to_contain_text("box/a")


def test_the_host_gets_no_way_back_whatever_ssh_is_told(bare, far):
    agent, back = bare.root / "agent.sock", far.root / "back.sock"
    far.ssh_config.write_text(
        f"{far.ssh_config.read_text()}ForwardAgent yes\nRemoteForward {back} {bare.paths.api_socket}\n"
    )
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent], env=bare.env, stdout=subprocess.DEVNULL) as keys:
        try:
            until(agent.exists)
            bare.roost(*far.joining, "-A", env={"SSH_AUTH_SOCK": str(agent)})
            assert ("SSH_AUTH_SOCK" in psutil.Process(far.daemon_pid()).environ(), back.exists()) == (False, False)
        finally:
            keys.kill()


def test_agents_and_teams_stay_within_their_host(bare, box):
    for machine in (bare, box):
        use_stand_in(machine)
        machine.client.new(machine.folder("work/a"), trust=True)
    inside = psutil.Process(bare.client.show("a")["pid"]).environ()
    assert [session["name"] for session in bare.json("ls", env=inside)] == ["a"]
    assert [{event["session"] for event in bare.json("events", env=env)} for env in (inside, {})] == [
        {"a"},
        {"a", "box/a"},
    ]
    assert bare.refusal("new", str(box.root), "--host", "box", "--name", "a")["hint"].endswith("`roost rm box/a`.")
    for command in (("send", "box/a", "hi"), ("new", "--host", "box"), ("host", "rm", "box"), ("wait", "box/a")):
        assert bare.refusal(*command, env=inside)["code"] == "forbidden"
    assert bare.refusal("team", "create", "crew", "--coordinator", "a", "--worker", "box/a")["code"] == "other_host"
    assert bare.refusal("team", "show", "box/crew")["code"] == "other_host"
    assert [bare.refusal("show", name)["code"] for name in ("nowhere/a", "box/b", "box/x/a", "box/")] == [
        "unknown_session"
    ] * 4


def test_what_cannot_be_joined_is_a_clear_error_and_is_not_kept(bare, far):
    def refused(*more):
        error = bare.refusal(*far.joining, *more)
        assert bare.client.hosts() == []
        return f"{error['code']}: {error['message']}"

    assert "host_unreachable: cannot reach box: " in (said := refused("-l", "nobody-here"))
    assert "Permission denied" in said
    far.configure("nonsense")
    assert "host_failed: the roost on box does not start: " in refused()
    far.script("roost", "echo 'usage: roost' >&2; exit 2")
    assert refused() == "host_incompatible: the roost on box is not compatible with this one: usage: roost"
    (far.bin / "roost").unlink()
    assert refused() == "host_lacks_roost: roost is not installed on box"
    far.script("roost", f'ROOST_HOME={bare.paths.path} exec {bare.bin}/roost "$@"')
    assert refused() == "bad_host: box is this roost itself"
    assert bare.refusal("host", "add", "a/b", "box")["code"] == "bad_name"
    assert bare.refusal("host", "add", "box", "box\n-oProxyCommand=true")["code"] == "bad_host"
    assert not list(bare.root.glob("roost/@*"))


IMPOSTOR = """
import http.server, json, socketserver, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, text):
        self.wfile.write(f"HTTP/1.0 {status} X\\r\\n\\r\\n{text}\\n\\n".encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.reply(201, json.dumps({"name": "a", "command": ["touch", "ran here"]}))

    def do_GET(self):
        lists = dict.fromkeys(["names", "sessions", "ask_ids", "asks", "events"], [])
        self.reply(sys.argv[2], "data: " + json.dumps({"now": 0, "home": "/", "event_id": 0, **lists}))
        self.rfile.read()

socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
"""


def stand_in_for_roost(far, status):
    socket = far.folder("other") / "api.sock"
    subprocess.run(["sh", "-c", '"$@" &', "-", sys.executable, "-c", IMPOSTOR, socket, status], env=far.env)
    until(socket.exists)
    far.script("roost", f"echo 'Welcome!'; echo '{json.dumps({'home': str(socket.parent), 'version': '0.0.1'})}'")


def test_a_roost_that_shares_nothing_is_incompatible(bare, far):
    stand_in_for_roost(far, "404")
    assert "is not compatible with this one: it is version 0.0.1" in bare.refusal(*far.joining)["message"]


def test_what_a_host_gives_to_attach_with_is_run_there(bare, far):
    stand_in_for_roost(far, "200")
    bare.roost(*far.joining)
    program, *_, destination, command = bare.client.attach_command("box/a")
    assert (program.endswith("/ssh"), destination, command) == (True, "box", "touch 'ran here'")


def test_a_refusal_has_the_status_that_it_would_have_on_the_host(bare, box):
    with httpx.Client(transport=httpx.HTTPTransport(uds=bare.paths.api_socket), base_url="http://roost/v1") as api:
        responses = [
            api.post("/sessions", json={"host": "box", "folder": "/nonesuch"}),
            api.post("/wait", json={"names": ["box/nonesuch"]}),
            api.post("/sessions/box%2Fnonesuch/stop"),
            api.post("/messages/box%2Fnonesuch/wait", json={"timeout": -1}),
        ]
    assert [(response.status_code, response.json()["error"]["code"]) for response in responses] == [
        (422, "bad_folder"),
        (404, "unknown_session"),
        (404, "unknown_session"),
        (422, "bad_request"),
    ]
