"""Where the client's requests go, what they cost, and how it meets errors and rate limits."""

import asyncio
import time
from dataclasses import replace

import pytest

from roost.features.pulls import readiness
from roost.features.pulls.github.api import Endpoint, GitHubError, endpoint
from roost.features.pulls.github.tokens import Tokens
from roost.features.pulls.github.transport import RateLimit


def test_fifty_with_open_threads_are_searched_for_and_read_for_four_points(github, watcher, widgets):
    branches = [widgets.pull(f"b{number}").thread("alice", "Why?").pull.branch for number in range(50)]
    watcher.poll(*branches)
    points = github.points
    watcher.poll(*branches)
    assert points - github.points == 4 and not any(known.first_problem for known in watcher.known.values())


def test_a_partial_error_costs_only_its_own_pull_request(watcher, widgets):
    broken, sound = widgets.pull("one", check="FAILURE"), widgets.pull("two", check="FAILURE")
    before = watcher.poll("one", "two").pulls[0]
    broken.is_failing = True
    sound.check()
    after = watcher.poll("one", "two").pulls[0]
    assert replace(after, trouble=None) == before and "Something went wrong" in after.trouble.message
    assert readiness.deciding(watcher.known["two"]).status == "ready"


def test_a_query_that_takes_too_long_is_made_smaller(github, watcher, widgets):
    branches = [widgets.pull(f"b{number}").branch for number in range(8)]
    github.outage = 502
    assert "502" in watcher.poll(*branches).first_problem.message
    assert len(github.requests) < 8, "an outage is not met with a request for each question"
    github.outage, github.most_fields = None, 3
    watcher.poll(*branches)
    assert [(len(known.pulls), known.first_problem) for known in watcher.known.values()] == [(1, None)] * 8


@pytest.mark.parametrize("limit", ["primary", 200, 403, 429])
def test_nothing_is_asked_while_a_limit_lasts(github, watcher, widgets, limit):
    widgets.pull("work")
    watcher.poll()
    if limit == "primary":
        github.points, github.reset_at = 0, time.time() + 900
    else:
        github.throttled_status, github.throttled_until = limit, time.time() + 900
    trouble = watcher.poll().first_problem
    asked = len(github.requests)
    assert (trouble.code, trouble.retry_at) == ("rate_limited", pytest.approx(time.time() + 900, abs=100))
    assert (watcher.status(), len(github.requests)) == ("ready", asked)


def test_a_limit_that_names_no_time_is_waited_out_for_longer_each_time():
    limit, now, pauses = RateLimit(), 0.0, []
    for _ in range(3):
        limit.require(now)
        with pytest.raises(GitHubError) as raised:
            limit.note({"x-ratelimit-remaining": "12"}, True, now)
        pauses.append(raised.value.trouble.retry_at - now)
        now += pauses[-1]
    assert pauses == [60, 120, 240]


@pytest.mark.parametrize(
    ("host", "api_url", "graphql", "rest"),
    [
        ("github.com", None, "https://api.github.com/graphql", "https://api.github.com"),
        ("acme.ghe.com", None, "https://api.acme.ghe.com/graphql", "https://api.acme.ghe.com"),
        ("git.example", None, "https://git.example/api/graphql", "https://git.example/api/v3"),
        ("github.com", "https://git.example/api/v3/", "https://git.example/api/graphql", "https://git.example/api/v3"),
        ("github.com", "http://localhost:1/", "http://localhost:1/graphql", "http://localhost:1"),
    ],
)
def test_where_the_api_is(host, api_url, graphql, rest):
    assert endpoint(host, api_url) == Endpoint(graphql, rest)


@pytest.mark.parametrize(
    ("host", "env", "token"),
    [
        ("github.com", {"GH_TOKEN": "a", "GITHUB_TOKEN": "b"}, "a"),
        ("github.com", {"GH_TOKEN": " ", "GITHUB_TOKEN": "b\r\n"}, "b"),
        ("github.com", {}, "login-github.com"),
        ("git.example", {"GH_TOKEN": "a", "GH_ENTERPRISE_TOKEN": "e"}, "login-git.example"),
        ("git.example", {"GH_TOKEN": "a", "GH_ENTERPRISE_TOKEN": "e", "GH_HOST": "git.example"}, "e"),
    ],
)
def test_which_token_goes_to_which_host(tmp_path, host, env, token):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "${GH_ENTERPRISE_TOKEN:-login-$4}"\n')
    (tmp_path / "gh").chmod(0o755)
    assert asyncio.run(Tokens(env | {"PATH": str(tmp_path)}).find(None, host, None)).value == token
