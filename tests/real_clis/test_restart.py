"""Restarts of the real Claude Code, where its process, its transcript and tmux matter."""

import psutil
import pytest

from support.model_steps import bash, call, gate
from support.world import Agent, until

pytestmark = pytest.mark.real_cli("claude")


def test_before_any_prompt_mid_turn_and_with_an_unknown_flag(world):
    a = world.claude(options=["--model", "first"])
    world.roost("archive", "a")
    assert world.client.resume("a")["state"] == "idle"  # Claude Code has saved no conversation yet
    assert world.json("restart", "a", "--model", "second")["state"] == "idle"

    a.send(world.play("heron", call(bash(gate("never")))))
    a.becomes("needs_input")
    queued = a.send("afterwards")
    error = world.refusal("restart", "a", "--now", "--model", "third", "--", "--no-such-flag")
    assert (error["code"], "--no-such-flag" in error["message"]) == ("launch_failed", True)
    assert world.client.wait_message(queued["id"])["outcome"] == "finished"
    assert ("play:heron" in world.heard(), world.requests()[-1]["model"]) == (True, "second")
    assert [turn["error"] for turn in a.turns()] == ["restarted", None]


def test_the_next_daemon_finishes_it_with_the_agents_own_environment(world):
    world.daemon_pid()
    world.env["OF_THE_LAUNCH"] = "kept"
    world.roost("new", str(world.folder("a")), "--trust")
    Agent(world, "a").answer_to("remember the heron")
    world.roost("rename", "a", "b")
    b = Agent(world, "b")
    del world.env["OF_THE_LAUNCH"]
    world.client.restart("b", model="other", wait=False)
    until(lambda: b["state"] == "starting")
    world.kill_daemon()

    assert world.client.wait_restart("b")["state"] == "idle"
    b.answer_to("which bird")
    assert ("heron" in world.heard(), world.requests()[-1]["model"]) == (True, "other")
    env = psutil.Process(b["pid"]).environ()
    assert (env["OF_THE_LAUNCH"], env["ROOST_SESSION"]) == ("kept", "b")


def test_it_waits_for_a_draft_and_works_after_a_clear(world):
    a = world.claude()
    a.answer_to("remember the heron")
    world.client.wait_message(a.send("/clear", command=True)["id"])
    a.draft("half a thought")
    world.client.restart("a", wait=False)
    until(lambda: a["restart"]["hold"] and a["restart"]["hold"]["reason"] == "draft")
    queued = a.send("which bird")
    assert queued["hold"]["reason"] == "draft"

    a.keys("C-u")
    assert world.client.wait_message(queued["id"])["outcome"] == "finished"
    assert (a["restart"], "heron" in world.heard()) == (None, False)
    world.client.rename("a", "b")
    b = Agent(world, "b")
    assert b.tmux("display-message", "-p", "-t", b.pane, "#{@name}").strip() == "b"
