"""Sessions with pull requests, through a daemon that reads the test GitHub."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.github.server import TOKEN
from support.model_steps import bash, call, gate, say
from support.projects import POLL, new_checkout
from support.world import until


def test_it_becomes_ready_though_updated_at_never_changes(project):
    world, alerts = project.world, project.world.root / "alerts"
    project.configure(alerts=f'command = "cat >> {alerts}"')
    a = project.agent()
    a.checkout.push()
    pull = project.repository.pull("a", check="IN_PROGRESS", mergeable="UNKNOWN", title="Mend \x1b[2J it")
    a.shows("ci_pending", "ci")
    waiter = world.spawn("wait", "a", "--until", "ready")
    assert world.roost("status-line").stdout == "1 in CI\n"
    with project.github.lock:
        pull.mergeable, pull.merge_state = "MERGEABLE", "UNSTABLE"
        pull.check()
    a.is_read_again()
    assert a["status"] == "ci_pending" and waiter.poll() is None
    pull.merge_state = "CLEAN"
    assert (waiter.wait(), waiter.stdout.read().split()) == (0, ["a", "ready"])
    assert a.is_("idle", status="ready", move="you") and a.statuses() == ["starting", "idle", "ci_pending", "ready"]
    assert world.roost("ls").stdout.split("\n")[1].split()[:3] == ["a", "ready", "idle"]
    assert "ci_pending -> ready" in world.roost("events").stdout and pull.url in world.roost("show", "a").stdout
    until(lambda: alerts.exists() and alerts.read_text().endswith("\n"), "the alert")
    a.is_read_again()
    assert [(alert["kind"], alert["body"]) for alert in map(json.loads, alerts.read_text().splitlines())] == [
        ("ready", f"{pull.url} Mend \\x1b[2J it")
    ]


def test_checks_reviews_and_the_end_each_move_it_alone(project):
    pull = project.repository.pull("a", merge_state="CLEAN")
    a = project.agent()
    a.shows("ready", "you")
    pull.check("lint", "IN_PROGRESS")
    a.shows("ci_pending", "ci")
    pull.check("lint", "FAILURE", required=True)
    a.shows("ci_failed", "you")
    pull.review("alice", "CHANGES_REQUESTED", "Not \x1b[2J so")
    pull.thread("alice", "Why this?")
    a.is_read_again()
    shown = " ".join(project.world.roost("pr", "show", "a").stdout.split())
    for part in ("failed CI / lint (required)", "by alice: Not \\x1b[2J so", "app.py:7 alice: Why this?", "in the way"):
        assert part in shown
    pull.check("lint")
    a.shows("changes_requested", "you")
    pull.threads[0].is_resolved, pull.reviewers = True, ["alice"]
    a.shows("review_pending", "reviewer")
    pull.close("MERGED")
    a.shows("merged", "nobody")
    assert project.world.requests() == [], "nothing is told unless it is followed"


def test_the_end_of_a_turn_is_looked_at_at_once_and_never_shows_the_old_head_as_ready(project):
    world = project.world
    project.configure(poll=86400)
    a = project.agent(allow="Bash")
    a.checkout.push()
    pull = project.repository.pull("a")
    a.answer_to(world.play("open", say("opened")))
    a.shows("ready")
    a.send(world.play("more", call(bash(gate("push"))), say("pushed")))
    a.enters("push")
    assert a.is_("working", status="working", move="agent")
    a.checkout.push("again.txt")
    pull.check("test", "FAILURE")
    with project.github.lock:
        a.open("push")
        a.shows("ci_pending")
    a.shows("ci_failed")
    assert a.statuses()[-3:] == ["working", "ci_pending", "ci_failed"]


def test_a_shell_in_the_background_or_an_exit_does_not_hide_it(project):
    world, pull = project.world, project.repository.pull("a", check="QUEUED")
    a = project.agent(allow="Bash")
    a.answer_to(world.play("serve", call(bash(gate("server"), run_in_background=True)), say("serving")))
    a.shows("ci_pending", "ci", state="background")
    a.client.stop("a")
    world.roost("wait", "a", "--until", "ready", "--timeout", "0.1", status=124)
    pull.check()
    assert world.json("wait", "a", "--until", "ready")[0]["state"] == "exited"
    pull.close()
    world.roost("wait", "a", "--until", "draft", status=5)


@pytest.mark.real_cli("claude")
def test_ready_survives_the_idle_reminder_and_yields_to_a_permission_prompt(project):
    world = project.world
    project.repository.pull("a")
    world.claude_config(messageIdleNotifThresholdMs=1000)
    witness = {"matcher": "idle_prompt", "hooks": [{"type": "command", "command": "touch reminded"}]}
    a = project.agent(settings={"hooks": {"Notification": [witness]}})
    a.answer_to(world.play("p", say("Shall I go on?")))
    a.made("reminded")
    a.stays("idle", status="ready", move="you", asks=[])
    assert "needs_input" not in a.statuses()
    a.send(world.play("ask", call(bash("touch made")), say("done")))
    a.becomes("needs_input", "permission", status="needs_input", move="you")
    a.is_read_again()
    assert a["status"] == "needs_input" and a["pull_requests"][0]["status"] == "ready"
    a.client.answer(a.ask()["id"], "allow")
    a.shows("ready")


def test_a_failure_keeps_the_facts_and_shows_their_age_until_it_is_over(project):
    github, pull = project.github, project.repository.pull("a", check="FAILURE")
    a = project.agent()
    a.shows("ci_failed")
    with github.lock:
        github.outage, broke_at = 503, time.time()
        pull.check()
    until(lambda: a["pull_requests"][0]["problem"])
    assert a["status"] == "ci_failed" and a["pull_requests"][0]["observed_at"] < broke_at
    assert "#1 as of" in project.world.roost("ls").stdout and "503" in project.world.roost("show", "a").stdout
    with github.lock:
        github.outage, github.throttled_until = None, time.time() + 1
    a.shows("ready")
    assert a["pull_requests"][0]["problem"] is None


def test_what_a_daemon_knew_is_kept_but_not_believed_after_a_long_absence(project):
    pull = project.repository.pull("a")
    a = project.agent()
    a.shows("ready")
    project.world.kill_daemon()
    overdue_at = time.time() + 6 * POLL
    until(lambda: time.time() > overdue_at)
    pull.check("late", "FAILURE")
    with project.github.lock:
        assert (a["status"], a["pull_requests"][0]["url"]) == ("ci_pending", pull.url)
    a.shows("ci_failed")


def test_a_bad_token_is_explained_and_a_good_one_needs_no_restart_and_neither_is_kept(project):
    world, bad = project.world, "ghp_ThisOneIsRefused"
    project.repository.pull("a")
    world.env["GH_TOKEN"] = bad
    a = project.agent()
    assert "refused the token from GH_TOKEN" in world.roost("pr", "show", "a").stderr
    assert "refused the token" in world.roost("doctor", status=1).stdout
    assert a.answer_to(world.play("p", say("still works"))) == "still works"
    assert "me on" in world.roost("doctor", env={"GH_TOKEN": TOKEN}).stdout
    a.shows("ready")
    kept = b"".join(path.read_bytes() for path in Path(world.paths.path).rglob("*") if path.is_file())
    assert b"acme/widgets" in kept and TOKEN.encode() not in kept and bad.encode() not in kept


def test_with_no_token_or_no_remote_doctor_says_why_and_then_gh_supplies_one(project):
    world = project.world
    project.repository.pull("a")
    del world.env["GH_TOKEN"]
    world.script("gh", "exit 1")
    a = project.agent()
    world.claude("b", folder=new_checkout(world.root / "work/local").path)
    until(lambda: world.client.pr_show("b")["problem"]["code"] == "no_remote")
    said = world.roost("doctor").stdout
    assert ["off", "github"] in [line.split()[:2] for line in said.splitlines()]
    assert "a: there is no GitHub token for github.com" in said and "b: its repository has no GitHub remote" in said
    assert a.is_("idle", status="idle") and project.github.requests == []
    world.script("gh", f"echo {TOKEN}")
    assert world.json("pr", "show", "a")["pull_requests"][0]["status"] == "ready"


def test_the_daemon_does_not_load_httpx_until_it_needs_it():
    probe = "import sys, roost.serve.process; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_listing_runs_no_git_and_asks_github_nothing(project):
    world = project.world
    project.configure(poll=86400)
    project.repository.pull("a")
    a = project.agent()
    a.shows("ready")
    world.script("git", f"touch {world.root}/git-ran")
    asked = len(project.github.requests)
    for _ in range(5):
        assert (world.client.ls()[0]["status"], world.client.pr_show("a")["branch"]) == ("ready", "a")
    assert len(project.github.requests) == asked and not (world.root / "git-ran").exists()


def test_linking_adds_others_and_the_worst_decides(project):
    world, own = project.world, project.repository.pull("a")
    other = project.github.repository("acme/docs").pull("words", is_draft=True)
    a = project.agent(allow="Bash")
    a.answer_to(world.play("p", call(bash(f"roost pr link a {other.url}/files")), say("linked")))
    a.shows("draft", "you")
    assert [(pull["url"], pull["linked"]) for pull in a.pulls()] == [(other.url, True), (own.url, False)]
    assert "number of 9" in world.refusal("pr", "link", "a", own.url[:-1] + "9")["message"]
    assert world.refusal("pr", "unlink", "a", own.url)["code"] == "not_linked"
    world.roost("pr", "unlink", "a", other.url)
    assert a["status"] == "ready"
    a.checkout.git("switch", "--create", "next")
    a.shows("idle")
