"""Goals, where a real agent or a real process matters. Their other tests are in tests/simulated."""

import json

import psutil
import pytest

from support.model_steps import THINKING, bash, call, gate, say, tool
from support.world import is_running, throughout, until


def goal(world):
    return world.client.goal("a")


def holds(world, reason):
    until(lambda: goal(world)["hold"] == reason, lambda: f"the hold {reason}: {goal(world)}")


@pytest.mark.real_cli("claude")
def test_the_check_and_not_the_claim_ends_it(world):
    a = world.claude(allow="Bash")
    first = world.play("p", call(bash("roost goal done 2>claim")), say("I am done"))
    again = world.play("again", call(bash("echo x >>work")), say("Really done"))
    check = 'echo "too few in $ROOST_SESSION"; test "$(cat work)" = "x\nx"'
    world.roost("goal", "start", "a", first, "--check", check, "--continue-with", again)
    ended = world.json("goal", "wait", "a")
    assert (ended["state"], ended["reason"], ended["continuations"]) == ("done", "check", 2)
    assert "condition_decides" in (a.folder / "claim").read_text()
    assert "> too few in a\n" in world.heard()
    assert [turn["origin"] for turn in a.turns()] == ["message"] * 3


@pytest.mark.real_cli("claude")
def test_escape_pauses_it_with_an_alert_and_resume_goes_on(world):
    world.configure(f'[alerts]\ndesktop = false\ncommand = "cat >>{world.root}/alerts"')
    a = world.claude(allow="Bash")
    world.client.goal_start(
        "a", world.play("p", THINKING), continue_with=world.play("again", call(bash("roost goal done")))
    )
    world.hears("play:p")
    a.keys("Escape")
    assert world.client.goal_wait("a")["reason"] == "interrupted"
    a.stays("idle", move="you")
    until(lambda: (world.root / "alerts").exists() and (world.root / "alerts").read_text())
    assert json.loads((world.root / "alerts").read_text())["kind"] == "goal_paused"
    world.play("p", say("Not yet"))  # the agent never took up the goal's first prompt, so that is sent again
    world.roost("goal", "resume", "a")
    assert world.client.goal_wait("a")["state"] == "done"


def test_a_check_is_ended_with_its_goal_and_run_again_by_the_next_daemon(world):
    a = world.claude()

    def checker():
        pid = until(lambda: (file := a.folder / "pid").exists() and file.read_text())
        (a.folder / "pid").unlink()
        return psutil.Process(int(pid))

    world.client.goal_start("a", "Make it work", check="echo $$ >pid; sleep 600")
    first = checker()
    world.kill_daemon()
    holds(world, "check")
    second = checker()
    world.client.goal_stop("a")
    until(lambda: not is_running(first) and not is_running(second))


@pytest.mark.real_cli("claude")
def test_a_usage_limit_is_held_until_its_reset(world):
    del world.env["ANTHROPIC_API_KEY"]
    world.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"  # a subscription is told when its limit resets
    reset = int(world.client.daemon_start()["started_at"]) + 4 * 3600
    headers = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": reset}
    headers |= {"anthropic-ratelimit-unified-representative-claim": "five_hour"}
    world.claude()
    world.client.goal_start("a", world.play("p", {"status": 429, "error": "rate_limit_error", "headers": headers}))
    until(lambda: (goal(world)["hold"], goal(world)["hold_until"]) == ("rate_limit", reset), lambda: goal(world))


@pytest.mark.real_cli("claude")
def test_an_agent_cannot_loosen_its_goal_and_its_check_needs_the_person(world):
    a = world.claude(allow="Bash")
    inside = psutil.Process(a["pid"]).environ()
    a.send(
        world.play("p", call(tool("mcp__roost__goal_start", text="Ship", check="touch ran")), call(bash(gate("tool"))))
    )
    ask = a.ask()
    assert ask["detail"].startswith("touch ran\n")
    throughout(lambda: a["goal"] is None, "no goal before it is allowed")
    world.client.answer(ask["id"], "allow")
    a.enters("tool")
    for args, code in [
        (["resume", "--max", "99"], "forbidden"),
        (["stop"], "forbidden"),
        (["pause"], "forbidden"),
        (["start", "Other"], "goal_exists"),
    ]:
        assert world.refusal("goal", *args, env=inside)["code"] == code
    a.open("tool")
    assert (world.client.goal_wait("a")["reason"], len(a.turns())) == ("check", 1)
