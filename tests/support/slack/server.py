"""The workspace over HTTP and Socket Mode, with its limits and the faults that a test asks for."""

import asyncio
import itertools
import threading
import time
from collections import defaultdict

from aiohttp import web

from support.slack import rules
from support.slack.workspace import Refusal, Workspace

# A request can be slow to reach its handler, and so seem closer to the next.
SHORTEST_GAP = 0.95


class Slack(Workspace):
    def __init__(self, scopes):
        super().__init__()
        self.scopes, self.bot_token, self.app_token = set(scopes), "xoxb-test", "xapp-test"
        self.is_down = False
        self.faults = defaultdict(list)  # by method: "429", "lost reply", "hang" or an error of Slack's
        self.calls, self.violations, self.acknowledged, self.sockets = [], [], [], []
        self.connections, self._ids, self._limited_until = 0, itertools.count(1), defaultdict(float)
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._start())

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def envelope(self, kind, payload, **more):
        """Its id, or None when nobody is connected."""
        frame = {"envelope_id": f"envelope-{next(self._ids)}", "type": kind, "payload": payload, **more}
        return frame["envelope_id"] if self._run(self._send(frame)) else None

    def ask_to_reconnect(self):
        self._run(self._send({"type": "disconnect", "reason": "refresh_requested"}))

    def drop_connections(self):
        for _, request in list(self.sockets):
            self._loop.call_soon_threadsafe(request.transport.abort)

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _send(self, frame):
        try:
            await self.sockets[-1][0].send_json(frame)
        except (IndexError, ConnectionError):
            return False
        return True

    async def _start(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/broken", self._broken)
        app.router.add_get("/socket", self._socket)
        app.router.add_route("*", "/files/{id}", self._file)
        app.router.add_post("/respond/{user}", self._respond)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append((socket, request))
        self.connections += 1
        try:
            async for frame in socket:
                if frame.type == web.WSMsgType.TEXT:
                    self.acknowledged.append(frame.json()["envelope_id"])
        finally:
            self.sockets.remove((socket, request))
        return socket

    async def _file(self, request):
        if request.method == "POST":
            self.files[request.match_info["id"]] = await request.read()
            return web.Response(text="OK")
        if request.headers.get("Authorization") != f"Bearer {self.bot_token}" or "files:read" not in self.scopes:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        return web.Response(body=self.files[request.match_info["id"]])

    async def _broken(self, request):
        return web.Response(status=500)

    async def _respond(self, request):
        self.whisper(request.match_info["user"], await request.json() | {"parse": "none", "link_names": False})
        return web.Response(text="ok")

    async def _api(self, request):
        method, is_json = request.match_info["method"], request.content_type == "application/json"
        call = {**request.query, **(await request.json() if is_json else await request.post())}
        if self.is_down:
            return web.Response(status=503, text="down")
        fault = self.faults[method].pop(0) if self.faults[method] else None
        if fault == "429":
            self._limited_until[method] = time.monotonic() + 2
        elif self._is_too_soon(method, call):
            self.violations.append((method, "too soon"))
            fault = "429"
        if fault == "429":
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "2"})
        self.calls.append((time.monotonic(), method, call.get("channel")))
        reply = self._reply(method, call, request.headers.get("Authorization"), fault)
        if fault == "hang":
            await self._closing.wait()
        if fault == "lost reply":
            request.transport.abort()
        return web.json_response(reply, headers={"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def _is_too_soon(self, method, call):
        now = time.monotonic()
        recent = [(at, channel) for at, called, channel in self.calls if called == method and now - at < 60]
        crowds_a_channel = any(now - at < SHORTEST_GAP and channel == call.get("channel") for at, channel in recent)
        is_over_its_tier = len(recent) >= rules.A_MINUTE.get(method, 50)
        return (
            now < self._limited_until[method] or is_over_its_tier or (method == "chat.postMessage" and crowds_a_channel)
        )

    def _reply(self, method, call, authorization, fault):
        opens = method == "apps.connections.open"
        if authorization != f"Bearer {self.app_token if opens else self.bot_token}":
            return {"ok": False, "error": "invalid_auth"}
        if method in rules.SCOPES and rules.SCOPES[method] not in self.scopes:
            return {"ok": False, "error": "missing_scope", "needed": rules.SCOPES[method]}
        if fault not in (None, "hang", "lost reply"):
            return {"ok": False, "error": fault}
        if opens:
            return {"ok": True, "url": self.url.replace("http", "ws") + "/socket"}
        if method == "files.getUploadURLExternal":
            id = f"F{next(self._ids)}"
            return {"ok": True, "file_id": id, "upload_url": f"{self.url}/files/{id}"}
        try:
            return {"ok": True, **(getattr(self, method.replace(".", "_"))(call) or {})}
        except Refusal as refusal:
            if str(refusal) in ("invalid_blocks", "msg_too_long", "invalid_name_specials"):
                self.violations.append((method, str(refusal)))
            return {"ok": False, "error": str(refusal)}
