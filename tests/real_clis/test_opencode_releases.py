"""The real opencode, made to behave as another release might."""

import contextlib
import http.client
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.model_steps import THINKING, call, gate, say, tool
from support.world import Agent, until

pytestmark = pytest.mark.real_cli("opencode")


def start(world, script):
    """The script runs opencode as $real. roost's arguments come first: --hostname HOST --port PORT."""
    world.wrap("opencode", f'[ "$1" = --hostname ] && {{ {script}; }}\nexec $real "$@"')
    folder = world.folder("work/a")
    (folder / "opencode.json").write_text('{"permission": {"bash": {"*": "allow", "mkdir *": "ask"}}}')
    world.roost("new", str(folder), "--name", "a", "--agent", "opencode")
    return Agent(world, "a")


def bash(command):
    return call(tool("bash", command=command, description="Run a step"))


def problems(world):
    """Those of the sources after the process."""
    return [word["problem"] for word in world.client.explain("a")["sources"][1:] if word["problem"]]


def doctor(world):
    return " ".join(check["detail"] for check in world.client.doctor() if not check["ok"])


def test_one_that_rejects_the_flags_is_driven_by_its_screen(world):
    a = start(world, "exec $real --no-such-flag")
    [problem] = problems(world)
    assert problem == "this version of the agent rejected roost's server, so roost has only opencode's screen to go by"
    assert problem in doctor(world)
    a.draft("half a thought")
    message = a.send("/exit " + world.play("p", bash("mkdir one"), bash(gate("tool")), bash("mkdir two")))
    until(lambda: a["hold"] and a["hold"]["reason"] == "draft", a.report)
    a.keys("C-u")
    ask = a.ask()
    assert (ask["kind"], "mkdir one" in ask["detail"]) == ("permission", True)
    world.client.answer(ask["id"], "allow")
    a.enters("tool")
    a.stays("working")
    a.open("tool")
    world.client.answer(a.ask()["id"], "deny")
    assert world.client.wait_message(message["id"], timeout=60)["delivery"] == "finished"
    assert [(a.folder / name).exists() for name in ("one", "two")] == [True, False]
    a.send(world.play("q", THINKING))
    a.becomes("working")
    world.client.interrupt("a")
    a.becomes("idle")


class Altered(BaseHTTPRequestHandler):
    """opencode's server with no event stream, and with other answers for the routes in `changes`."""

    def relay(self):
        status, body = 404, b""
        if self.path in self.server.changes:
            status, body = 200, self.server.changes[self.path]
        elif self.path != "/event":
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {name: self.headers[name] for name in ("authorization", "content-type") if name in self.headers}
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.real_port)) as real:
                real.request(self.command, self.path, sent, headers)
                response = real.getresponse()
                status, body = response.status, response.read()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = relay

    def log_message(self, *args):
        pass


def test_one_whose_port_is_taken_and_whose_server_changed_carries_on_and_says_so(world):
    front = ThreadingHTTPServer(("127.0.0.1", 0), Altered, bind_and_activate=False)
    taken, noted = socket.create_server(("127.0.0.1", 0)), world.root / "port"
    with socket.create_server(("127.0.0.1", 0)) as free:
        front.real_port, front.changes = free.getsockname()[1], {}

    def serve():
        front.server_address = ("127.0.0.1", int(until(lambda: noted.exists() and noted.read_text())))
        front.server_bind()
        front.server_activate()
        front.serve_forever(0.05)

    threading.Thread(target=serve, daemon=True).start()
    first = f"mkdir {world.root}/tried 2>/dev/null && exec $real --port {taken.getsockname()[1]}"
    with front, taken:
        a = start(world, f"{first}; echo $4 >{noted}; exec $real --port {front.real_port}")
        try:
            assert a.answer_to(world.play("p", say("Arrived"))) == "Arrived"
            [problem] = problems(world)
            assert "event stream is down" in problem and problem in doctor(world)

            front.changes["/session/status"] = b'["no longer", "a table"]'
            until(lambda: "/session/status in a shape that roost does not know" in problems(world)[0], a.report)
            message = a.send(world.play("q", bash(gate("tool")), say("Mended")))
            a.enters("tool")
            a.stays("working")
            front.changes.clear()
            until(lambda: len(problems(world)) == 1, a.report)
            a.open("tool")
            assert world.client.wait_message(message["id"], timeout=60)["answer"] == "Mended"
            assert [turn["origin"] for turn in a.turns()] == ["message", "message"]
        finally:
            front.shutdown()
