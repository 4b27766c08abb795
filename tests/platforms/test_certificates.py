"""Calls to Slack and GitHub where Python knows no authorities, or not the right one."""

import asyncio
import os
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import certifi
import pytest

from roost import RoostError, tls
from roost.features.pulls.github.api import endpoint
from roost.features.pulls.github.tokens import Token
from roost.features.pulls.github.transport import Transport
from roost.slack import socket_mode
from roost.slack.credentials import Credentials
from roost.slack.web_api import WebApi


class Agreeable(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"ok": true, "data": {}}')

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """HTTPS on loopback, with a certificate that it signed itself."""
    folder = tmp_path_factory.mktemp("tls")
    making = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*making.split(), "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    with HTTPServer(("127.0.0.1", 0), Agreeable) as https:
        https.socket = context.wrap_socket(https.socket, server_side=True)
        https.url, https.certificate = f"https://127.0.0.1:{https.server_port}", str(folder / "cert")
        threading.Thread(target=https.serve_forever, args=(0.01,), daemon=True).start()
        yield https
        https.shutdown()


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_")]:
        monkeypatch.delenv(name)
    tls.context.cache_clear()
    yield
    tls.context.cache_clear()


async def call_slack(url):
    api = WebApi(None)
    async with api.http:
        await api.call_without_waiting(
            Credentials("U0OWNER", f"{url}/", "a test", "xoxb-test", "xapp-test"), "auth.test"
        )


async def call_github(url):
    transport = Transport(endpoint("github.com", url), Token("test", "a test"))
    try:
        await transport.graphql("{ viewer { login } }", {})
    finally:
        await transport.close()


@pytest.mark.parametrize("call", [call_slack, call_github])
@pytest.mark.parametrize("trusted_by", ["Mozilla", "the system", "SSL_CERT_FILE"])
def test_each_source_of_authorities_is_enough(server, monkeypatch, call, trusted_by):
    if trusted_by == "Mozilla":
        monkeypatch.setattr(certifi, "where", lambda: server.certificate)
    elif trusted_by == "the system":
        monkeypatch.setattr(
            ssl.SSLContext, "load_default_certs", lambda it, _: it.load_verify_locations(server.certificate)
        )
    else:
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
    asyncio.run(call(server.url))


@pytest.mark.parametrize("call", [call_slack, call_github])
def test_a_rejected_certificate_is_named(server, call):
    with pytest.raises(RoostError, match=r"its certificate was rejected \(self.signed") as failure:
        asyncio.run(call(server.url))
    assert "SSL_CERT_FILE" in failure.value.hint


def test_a_refused_connection_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
    with pytest.raises(RoostError, match=r"cannot connect to 127.0.0.1 \(Connection refused\)"):
        asyncio.run(call_slack(url))


def test_a_certificate_that_keeps_the_websocket_from_opening_is_named(server, monkeypatch):
    async def first_problem():
        api = WebApi(None)
        api.call = lambda method: asyncio.sleep(0, {"url": server.url.replace("https", "wss")})
        async with api.http:
            running = asyncio.create_task((mode := socket_mode.SocketMode(api, print, print)).run())
            await asyncio.wait([running, asyncio.create_task(mode.has_tried.wait())], return_when="FIRST_COMPLETED")
            assert running.cancel(), running.exception()
        return api.problems.current["socket"]

    monkeypatch.setattr(socket_mode, "TIMEOUT", 2)
    assert "its certificate was rejected" in asyncio.run(first_problem()).message
