"""A local stand-in for GitHub's GraphQL API, which serves a fixed list of pull requests."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from roost.core.signals import Json

URL = "https://github.example.com/example/shop"
_FIELD = re.compile(r"\b(q\d+): (\w+)")


@dataclass(frozen=True)
class FakePull:
    number: int
    title: str
    branch: str
    head: str
    checks: dict[str, bool]  # by name: True if the check has passed, False if it is still running


def serve(pulls: Sequence[FakePull]) -> str:
    """Start the server in a thread that lasts as long as the process, and return its URL."""

    class GitHubHandler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            data = {alias: _answer(field, alias, body, pulls) for alias, field in _FIELD.findall(body["query"])}
            refusals = [{"path": [alias], "message": "the demo does not do that"} for alias in data if not data[alias]]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": data, "errors": refusals}).encode())

        def log_message(self, *args: object) -> None:
            pass

    server = _QuietServer(("127.0.0.1", 0), GitHubHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class _QuietServer(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Ignore errors. The daemon disconnects when it is killed, and a traceback would be printed over the board."""


def _answer(field: str, alias: str, body: Json, pulls: Sequence[FakePull]) -> Json | None:
    wanted = {body["variables"].get(f"{alias}_{name}") for name in ("branch", "id")}
    found = [_node(pull) for pull in pulls if wanted & {pull.branch, f"pull-{pull.number}"}]
    repository: Json = {"id": "shop", "defaultBranchRef": {"name": "main"}, "parent": None}
    answers: dict[str, Json | None] = {
        "viewer": {"login": "demo"},
        "repository": repository | {"open": _page(found), "ended": _page([])},
        "node": found[0] if found else None,
    }
    return answers.get(field)


def _node(pull: FakePull) -> Json:
    checks = [_check(name, has_passed) for name, has_passed in pull.checks.items()]
    empty = ("reviewRequests", "reviews", "comments", "reviewThreads", "latestOpinionatedReviews")
    return {
        "id": f"pull-{pull.number}",
        "url": f"{URL}/pull/{pull.number}",
        "number": pull.number,
        "title": pull.title,
        "state": "OPEN",
        "headRefOid": pull.head,
        "headRefName": pull.branch,
        "headRepository": {"id": "shop"},
        "baseRefName": "main",
        "repository": {"nameWithOwner": "example/shop", "viewerDefaultMergeMethod": "SQUASH"},
        "mergeable": "MERGEABLE",
        "mergeStateStatus": "CLEAN" if all(pull.checks.values()) else "UNSTABLE",
        "statusCheckRollup": {"contexts": _page(checks)},
        "closedAt": None,
        "reviewDecision": None,
        **dict.fromkeys(("isDraft", "isCrossRepository", "isMergeQueueEnabled", "isInMergeQueue"), False),
        **dict.fromkeys(empty, _page([])),
    }


def _check(name: str, has_passed: bool) -> Json:
    state = "SUCCESS" if has_passed else "PENDING"
    blank = dict.fromkeys(("createdAt", "targetUrl", "description"))
    return {"__typename": "StatusContext", "id": name, "context": name, "state": state, "isRequired": True, **blank}


def _page(nodes: list[Json]) -> Json:
    return {"nodes": nodes, "pageInfo": {"hasNextPage": False, "endCursor": None}}
