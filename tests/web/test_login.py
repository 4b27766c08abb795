"""A browser stays logged in, and shows its token to the board alone."""

import http.server
import threading

import pytest
from playwright.sync_api import expect

from roost.core.text import short_id


@pytest.fixture
def dev_server():
    """Another server on 127.0.0.1, as an agent might start. `heard` has the headers of each request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.heard.append(self.headers)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def is_logged_in(page):
    expect(page.get_by_text("Start your first agent")).to_be_visible()


def test_another_port_is_sent_no_credential(board, dev_server):
    is_logged_in(board.page)
    tab = board.context.new_page()
    tab.goto(board.url)
    is_logged_in(tab)
    tab.evaluate("(url) => location.assign(url)", dev_server.url)
    tab.wait_for_url(dev_server.url)
    assert {(each["Cookie"], each["Referer"], board.token in str(each)) for each in dev_server.heard} == {
        (None, None, False)
    }
    assert tab.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]


def test_a_login_outlasts_a_reload_and_serves_a_new_tab(board):
    is_logged_in(board.page)
    assert board.page.url == f"{board.address}/"
    board.page.reload()
    is_logged_in(board.page)
    tab = board.context.new_page()
    tab.goto(board.address)
    is_logged_in(tab)


def test_a_one_time_address_logs_in_every_tab_and_clears_the_cookie_of_the_first_release(world, board):
    board.context.add_cookies([{"name": f"roost-{short_id(world.paths.path)}", "value": "old", "url": board.address}])
    once = world.client.web(new_token=True)["one_time_url"]
    board.shows("Log in to the board")
    tab = board.context.new_page()
    tab.goto(once)
    tab.reload()
    is_logged_in(tab)
    is_logged_in(board.page)
    assert board.context.cookies() == []
