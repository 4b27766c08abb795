"""Goals, where a real agent or a real process matters. Their other tests are in tests/simulated."""

import json

import psutil

from support.plays import THINKING, bash, call, gate, say, tool
from support.world import is_running, throughout, until


def goal(w):
    return w.client.goal("a")


def holds(w, reason):
    until(lambda: goal(w)["hold"] == reason, lambda: f"the hold {reason}: {goal(w)}")


def test_the_check_and_not_the_claim_ends_it(w):
    a = w.claude(allow="Bash")
    first = w.play("p", call(bash("roost goal done 2>claim")), say("I am done"))
    again = w.play("again", call(bash("echo x >>work")), say("Really done"))
    check = 'echo "too few in $ROOST_SESSION"; test "$(cat work)" = "x\nx"'
    w.roost("goal", "start", "a", first, "--check", check, "--continue-with", again)
    ended = w.json("goal", "wait", "a")
    assert (ended["state"], ended["reason"], ended["continuations"]) == ("done", "check", 2)
    assert "condition_decides" in (a.folder / "claim").read_text()
    assert "> too few in a\n" in w.heard()
    assert [turn["origin"] for turn in a.turns()] == ["message"] * 3


def test_escape_pauses_it_with_an_alert_and_resume_goes_on(w):
    w.configure(f'[alerts]\ndesktop = false\ncommand = "cat >>{w.root}/alerts"')
    a = w.claude(allow="Bash")
    w.client.goal_start("a", w.play("p", THINKING), continue_with=w.play("again", call(bash("roost goal done"))))
    w.hears("play:p")
    a.keys("Escape")
    assert w.client.goal_wait("a")["reason"] == "interrupted"
    a.stays("idle", move="you")
    until(lambda: (w.root / "alerts").exists() and (w.root / "alerts").read_text())
    assert json.loads((w.root / "alerts").read_text())["kind"] == "goal_paused"
    w.roost("goal", "resume", "a")
    assert w.client.goal_wait("a")["state"] == "done"


def test_a_check_is_ended_with_its_goal_and_run_again_by_the_next_daemon(stand_in):
    a = stand_in.claude()

    def checker():
        pid = until(lambda: (file := a.folder / "pid").exists() and file.read_text())
        (a.folder / "pid").unlink()
        return psutil.Process(int(pid))

    stand_in.client.goal_start("a", "Make it work", check="echo $$ >pid; sleep 600")
    first = checker()
    stand_in.kill_daemon()
    holds(stand_in, "check")
    second = checker()
    stand_in.client.goal_stop("a")
    until(lambda: not is_running(first) and not is_running(second))


def test_a_usage_limit_is_held_until_its_reset(w):
    del w.env["ANTHROPIC_API_KEY"]
    w.env["CLAUDE_CODE_OAUTH_TOKEN"] = "scripted"  # a subscription is told when its limit resets
    reset = int(w.client.daemon_start()["started_at"]) + 4 * 3600
    headers = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": reset}
    headers |= {"anthropic-ratelimit-unified-representative-claim": "five_hour"}
    w.claude()
    w.client.goal_start("a", w.play("p", {"status": 429, "error": "rate_limit_error", "headers": headers}))
    until(lambda: (goal(w)["hold"], goal(w)["hold_until"]) == ("rate_limit", reset), lambda: goal(w))


def test_an_agent_cannot_loosen_its_goal_and_its_check_needs_the_person(w):
    a = w.claude(allow="Bash")
    inside = psutil.Process(a["pid"]).environ()
    a.send(w.play("p", call(tool("mcp__roost__goal_start", text="Ship", check="touch ran")), call(bash(gate("tool")))))
    ask = a.ask()
    assert ask["detail"].startswith("touch ran\n")
    throughout(lambda: a["goal"] is None, "no goal before it is allowed")
    w.client.answer(ask["id"], "allow")
    a.enters("tool")
    for args, code in [
        (["resume", "--max", "99"], "forbidden"),
        (["stop"], "forbidden"),
        (["pause"], "forbidden"),
        (["start", "Other"], "goal_exists"),
    ]:
        assert w.refusal("goal", *args, env=inside)["code"] == code
    a.open("tool")
    assert (w.client.goal_wait("a")["reason"], len(a.turns())) == ("check", 1)
