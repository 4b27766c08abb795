"""The real client, over HTTP, against the test GitHub."""

import asyncio
import os
import time
from dataclasses import replace

import pytest

from roost.errors import RoostError
from roost.features.pulls import merging, problems, readiness, tracking
from roost.features.pulls.checkouts import Checkout
from roost.features.pulls.github.api import Endpoint, GitHubError, endpoint
from roost.features.pulls.github.client import GitHubClient
from roost.features.pulls.github.rate_limits import RateLimit
from roost.features.pulls.github.tokens import Tokens
from roost.features.pulls.remotes import Repository
from roost.features.pulls.tracking import PollResult, PollSettings, Tracking
from support.github import model
from support.github.schema import Refusal
from support.github.server import TOKEN

WIDGETS, FORK = Repository("github.com", "acme", "widgets"), Repository("github.com", "me", "widgets")


class Watcher:
    """Looks at the test GitHub as the daemon does, but only when told to."""

    def __init__(self, github, runner):
        self.access, self._runner = GitHubClient({"GH_TOKEN": TOKEN, "PATH": ""}), runner
        self.access.api_url, self.known, self.since = github.url, {}, time.time()

    def poll(self, *branches, remotes=(WIDGETS,), head=None):
        async def one(branch):
            before = self.known.get(branch, Tracking())
            plan = PollResult(
                time.time(), PollSettings(), Checkout(branch, head, branch, remotes, remotes[:1]), searched=True
            )
            look = await self.access.poll(branch, self.since, plan, before.pulls)
            self.known[branch] = tracking.apply_poll(before, look)

        async def every():
            await asyncio.gather(*map(one, branches or ["work"]))

        self._runner.run(every())
        return self.known[branches[0] if branches else "work"]

    def status(self):
        return readiness.deciding(self.poll()).status

    def pull(self):
        return self.poll().pulls[0].pull


@pytest.fixture
def watcher(github, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with asyncio.Runner() as runner:
        yield (made := Watcher(github, runner))
        runner.run(made.access.close())


@pytest.fixture
def widgets(github):
    return github.repository("acme/widgets")


def urls(found):
    return [tracked.pull.url for tracked in found.pulls]


def test_the_open_one_is_preferred_whatever_its_age(watcher, widgets):
    old = widgets.pull("work", at=1e9)
    widgets.pull("work").close("MERGED")
    assert urls(watcher.poll()) == [old.url]


def test_a_closed_one_counts_only_if_it_closed_lately(watcher, widgets):
    pull = widgets.pull("work")
    pull.close("MERGED", ago=30 * 86400)
    assert urls(watcher.poll(head=pull.head)) == []
    pull.close("MERGED", ago=600)
    assert urls(watcher.poll(head="0" * 40)) == []
    assert urls(watcher.poll(head=pull.head)) == [pull.url]


def test_a_new_one_replaces_the_one_that_was_closed(watcher, widgets):
    widgets.pull("work").close()
    assert watcher.status() == "closed"
    again = widgets.pull("work")
    assert urls(watcher.poll()) == [again.url]


def test_ours_is_found_among_a_hundred_strangers_forks(github, watcher, widgets):
    for number in range(101):
        widgets.pull("work", github.repository(f"stranger{number}/widgets", parent=widgets))
    assert urls(watcher.poll()) == []
    ours = widgets.pull("work")
    assert urls(watcher.poll()) == [ours.url]


@pytest.mark.parametrize("remotes", [(FORK,), (FORK, WIDGETS), (FORK, Repository("github.com", "gone", "away"))])
def test_one_from_our_fork_is_found_in_its_parent(github, watcher, widgets, remotes):
    widgets.pull("work")
    ours = widgets.pull("work", github.repository("me/widgets", parent=widgets))
    assert urls(watcher.poll(remotes=remotes)) == [ours.url]


def test_the_default_branch_has_none(watcher, widgets):
    widgets.pull("main", base="release")
    assert urls(watcher.poll("main")) == []


def test_a_renamed_repository_is_followed(watcher, widgets):
    pull = widgets.pull("work", check="IN_PROGRESS")
    assert watcher.status() == "ci_pending"
    widgets.rename("apex/gadgets")
    pull.check()
    assert (watcher.status(), urls(watcher.poll())) == ("ready", ["https://github.com/apex/gadgets/pull/1"])
    watcher.known.clear()
    assert watcher.status() == "ready"


def test_a_branch_s_name_is_only_ever_a_value(github, watcher, widgets):
    pull = widgets.pull(branch := 'x"){id}#$id')
    assert urls(watcher.poll(branch)) == [pull.url]
    assert not any(branch in request.query for request in github.requests)


def test_the_last_of_150_checks_counts(watcher, widgets):
    pull = widgets.pull("work", check=None)
    *_, last = [pull.check(f"job {number}") for number in range(150)]
    assert (watcher.status(), len(watcher.pull().checks)) == ("ready", 150)
    last.state = "STARTUP_FAILURE"
    assert watcher.status() == "ci_failed"


def test_threads_and_their_comments_are_paged(watcher, widgets):
    pull = widgets.pull("work")
    for _ in range(100):
        pull.thread("alice", "done").is_resolved = True
    thread = pull.thread("alice", "first")
    for number in range(110):
        thread.reply("alice", f"reply {number}")
    assert [thread.comments[-1].body for thread in watcher.pull().threads] == ["reply 109"]
    pull.threads.remove(thread)
    assert watcher.status() == "ready"


def test_pages_of_two_heads_are_not_mixed(github, watcher, widgets):
    pull = widgets.pull("work")
    for number in range(120):
        pull.check(f"job {number}")
    before = watcher.pull()
    github.before_answering = lambda query: "title state" in query or setattr(pull, "fixed_head", "b" * 40)
    tracked = watcher.poll().pulls[0]
    assert tracked.pull == before and "pushed to" in tracked.trouble.message


def test_a_rerun_supersedes_even_before_it_starts(watcher, widgets):
    pull = widgets.pull("work", check="FAILURE")
    assert watcher.status() == "ci_failed"
    rerun = pull.check("test", "QUEUED")
    assert watcher.status() == "ci_pending"
    rerun.state = "SUCCESS"
    assert watcher.status() == "ready"


def test_a_check_of_that_name_in_another_workflow_supersedes_nothing(watcher, widgets):
    widgets.pull("work", check="FAILURE").check("test", workflow="Docs")
    assert watcher.status() == "ci_failed"


@pytest.mark.parametrize(
    ("state", "status"), [("ERROR", "ci_failed"), ("EXPECTED", "ci_pending"), ("SUCCESS", "ready")]
)
def test_commit_statuses_count(watcher, widgets, state, status):
    widgets.pull("work").check("jenkins", state, workflow=None)
    assert watcher.status() == status


def test_a_log_is_fetched_once_and_its_host_gets_no_token(github, watcher, widgets):
    log = "2026-01-01T00:00:00.1Z noise\n" * 50_000 + "\x1b[31m##[error]it broke\x1b[0m\nCleaning up\n"
    widgets.pull("work", check=None).check("test", "FAILURE", log=log)
    watcher.poll()
    assert watcher.pull().checks[0].log == "noise\n" * 59 + "##[error]it broke"
    assert [request.token for request in github.requests if request.path.startswith("/blobs")] == [None]


def test_write_access_is_asked_about_and_not_inferred_from_membership(watcher, widgets):
    pull = widgets.pull("work")
    for author in ("alice", "reader", None):
        pull.comment(author, "hello")
    assert [(c.author.login, c.author.can_write) for c in watcher.pull().comments] == [
        ("alice", True),
        ("reader", False),
        ("ghost", False),
    ]


def without(monkeypatch, kind, **fields):
    """Make the server answer so for those fields."""
    node = kind.node
    monkeypatch.setattr(kind, "node", lambda *args: node(*args) | fields)


def writers(pull):
    said = [*pull.comments, *(comment for thread in pull.threads for comment in thread.comments)]
    return [comment.body for comment in said if comment.author.can_write]


def test_write_access_shown_by_a_review_counts_where_the_token_may_not_ask(monkeypatch, watcher, widgets):
    def refuse(info, **arguments):
        raise Refusal("FORBIDDEN", "Must have push access to view repository collaborators.")

    without(monkeypatch, model.Repository, collaborators=refuse)
    pull = widgets.pull("work")
    pull.review("alice", "APPROVED")
    for author in ("alice", "reader"):
        pull.comment(author, f"by {author}")
    assert writers(watcher.pull()) == ["by alice"]


def test_write_access_is_asked_about_for_a_thread_with_no_review(monkeypatch, watcher, widgets):
    without(monkeypatch, model.Comment, pullRequestReview=None, authorCanPushToRepository=None)
    pull = widgets.pull("work")
    pull.thread("alice", "by alice").reply("reader", "by reader")
    assert writers(watcher.pull()) == ["by alice"]


@pytest.mark.parametrize(("association", "expected"), [("COLLABORATOR", ["hello"]), ("CONTRIBUTOR", [])])
def test_a_server_with_no_list_of_collaborators(monkeypatch, watcher, widgets, association, expected):
    without(monkeypatch, model.Repository, collaborators=None)
    without(monkeypatch, model.Comment, authorAssociation=association)
    widgets.pull("work").comment("bob", "hello")
    assert writers(watcher.pull()) == expected


def test_the_token_s_account_is_known_by_its_login_too(monkeypatch, watcher, widgets):
    without(monkeypatch, model.Comment, viewerDidAuthor=False)
    widgets.pull("work").thread("alice", "Why?").reply("me", "Because")
    assert [comment.author.is_self for comment in watcher.pull().threads[0].comments] == [False, True]


def test_a_queued_rerun_with_no_number_supersedes(monkeypatch, watcher, widgets):
    without(monkeypatch, model.Check, databaseId=None)
    widgets.pull("work", merge_state="CLEAN").check("test", "QUEUED")
    assert watcher.status() == "ci_pending"


@pytest.mark.parametrize(("app", "log"), [(None, "boom"), ({"slug": "github-actions"}, "boom"), ({"slug": "ci"}, "")])
def test_a_log_is_asked_for_unless_the_check_is_another_app_s(monkeypatch, watcher, widgets, app, log):
    without(monkeypatch, model.Check, checkSuite={"app": app})
    widgets.pull("work", check=None).check("test", "FAILURE", log="boom")
    assert watcher.pull().checks[0].log == log


def test_half_a_character_is_replaced(watcher, widgets):
    widgets.pull("work", title="cut \ud83d")
    assert watcher.pull().title == "cut ?"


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


def states(pull):
    return {check.title: check.state for check in pull.checks}


def test_a_fine_grained_token_gets_checks_and_logs_from_the_actions_api(github, watcher, widgets):
    widgets.withholds, pull = ("check runs",), widgets.pull("work", check="IN_PROGRESS")
    pull.check("deploy", workflow=None)
    assert (watcher.status(), states(watcher.pull())) == ("ci_pending", {"CI": "pending", "deploy": "passed"})
    pull.check("lint", "FAILURE", log="E501")
    [failed] = watcher.pull().checks_that("failed")
    assert (watcher.status(), failed.title, failed.log) == ("ci_failed", "CI / lint", "E501")
    pull.runs[pull.head][0].state = "SUCCESS"
    pull.check("lint")
    for number in range(120):
        pull.check(f"matrix {number}")
    assert (watcher.status(), len(watcher.pull().checks)) == ("ready", 123)
    asked = len(github.requests)
    watcher.poll()
    assert not [request for request in github.requests[asked:] if "/jobs" in request.path]


@pytest.mark.parametrize(
    ("withholds", "state", "status"),
    [
        (("check runs",), "FAILURE", "ci_failed"),
        (("check runs", "actions"), "FAILURE", "ci_failed"),
        (("check runs", "actions"), "QUEUED", "ci_pending"),
        (("check runs", "actions"), "SUCCESS", "ready"),
        (("rollup", "actions"), "FAILURE", "ci_pending"),
    ],
)
def test_a_check_that_the_token_cannot_read_still_counts(watcher, widgets, withholds, state, status):
    widgets.withholds = withholds
    widgets.pull("work").check("another app's", state, workflow="not of Actions")
    standing = readiness.deciding(watcher.poll())
    assert (standing.status, standing.tracked.trouble) == (status, None)
    assert status == "ready" or "the token may not read" in standing.why


@pytest.mark.parametrize("withholds", [(), ("check runs",)])
def test_one_that_the_merge_queue_removed_has_failed_until_it_is_pushed_to(watcher, widgets, withholds):
    widgets.has_merge_queue, widgets.withholds, pull = True, withholds, widgets.pull("work", is_queued=True)
    assert watcher.status() == "ci_pending"
    group = pull.remove_from_queue()
    group.check("lint", "SUCCESS")
    group.check("test", log="AssertionError")
    standing = readiness.deciding(watcher.poll())
    assert standing.status == "ci_failed"
    assert standing.why == "failed: CI / test in the merge queue; the merge queue removed it (failed checks)"
    [problem] = problems.find(standing.pull, (), 0)
    assert "> AssertionError" in problem.text and group.oid[:12] in problem.text
    pull.fixed_head = "f" * 40
    pull.check()
    assert watcher.status() == watcher.status() == "ready"


@pytest.mark.parametrize(
    ("reason", "status"), [("manual", "ready"), ("checks_timed_out", "ci_failed"), ("merge_conflict", "blocked")]
)
def test_the_reason_decides_when_no_check_of_the_merge_group_failed(watcher, widgets, reason, status):
    widgets.has_merge_queue = True
    widgets.pull("work").remove_from_queue(reason)
    assert watcher.status() == status


def test_one_that_the_merge_queue_removed_is_queued_again_only_by_naming_its_head(watcher, widgets):
    widgets.has_merge_queue, pull = True, widgets.pull("work")
    pull.remove_from_queue().check()
    known = watcher.poll()
    with pytest.raises(RoostError) as refusal:
        merging.require_mergeable(known, known, "a", None, None)
    assert f"--head {pull.head[:12]}" in refusal.value.hint
    assert merging.require_mergeable(known, known, "a", None, pull.head).pull.head == pull.head
    pull.check("lint", "FAILURE")
    with pytest.raises(RoostError, match="CI / lint"):
        merging.require_mergeable(known, watcher.poll(), "a", None, pull.head)


def test_a_missing_repository_is_named(watcher):
    trouble = watcher.poll().trouble
    assert trouble.code == "no_access" and "acme/widgets" in trouble.message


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
