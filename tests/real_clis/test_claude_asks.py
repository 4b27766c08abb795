"""When an ask leaves the feed, and when it must not."""

import json
from pathlib import Path

import pytest

from support.model_steps import PROMPT, bash, call, gate, say, subagent, tool
from support.world import until


def waiting_hooks(world):
    return [path for path in Path(world.paths.spool).iterdir() if path.is_fifo()]


@pytest.mark.real_cli("claude")
def test_a_late_answer_lands_nowhere(world):
    a = world.claude()
    a.send(world.play("p", call(bash(gate("tool"))), call(bash("touch second")), say("Done")))
    first = a.ask()
    assert len(waiting_hooks(world)) == 1
    a.press_until("Enter", gone=PROMPT)
    a.enters("tool")
    until(lambda: not waiting_hooks(world))
    assert "answered in the terminal" in world.refusal("answer", first["id"], "deny", "--stop")["message"]
    a.stays("working")
    a.open("tool")
    second = a.ask()
    assert world.refusal("answer", first["id"], "allow")["code"] == "too_late"
    a.stays("needs_input", asks=[second["id"]])
    assert not (a.folder / "second").exists()


def test_of_two_answers_one_wins_and_the_other_is_told(world):
    a = world.claude()
    a.send(world.play("p", call(bash("touch made")), say("Done")))
    id = a.ask()["id"]
    rivals = {verb: world.spawn("answer", id, verb) for verb in ("allow", "deny")}
    [winner] = [verb for verb, rival in rivals.items() if rival.wait() == 0]
    a.becomes("idle")
    assert (a.folder / "made").exists() == (winner == "allow")
    assert f"already answered `{winner}` by owner" in world.roost("answer", id, "allow", status=1).stderr


@pytest.mark.parametrize(
    ("how", "ending"), [("escape", "refused"), ("interrupt", "refused"), ("stop", "session_ended")]
)
def test_the_history_says_how_an_ask_ended(world, how, ending):
    a = world.claude()
    follower = world.spawn("feed", "--follow", "--json")
    a.send(world.play("p", call(bash("touch never"))))
    assert json.loads(follower.stdout.readline())["id"] == a.ask()["id"]
    a.press_until("Escape", gone=PROMPT) if how == "escape" else world.roost(how, "a")
    assert json.loads(follower.stdout.readline())["ending"] == ending
    assert (world.json("feed"), [ask["ending"] for ask in world.json("feed", "--all")]) == ([], [ending])


@pytest.mark.real_cli("claude")
def test_a_refusal_that_roost_learns_of_late_is_still_a_refusal(world):
    a = world.claude()
    a.send(world.play("p", call(bash("touch never"))))
    id = a.ask()["id"]
    a.sees(PROMPT)
    with world.frozen(world.daemon_pid()):
        a.press_until("Escape", gone=PROMPT)
        until(lambda: "Request interrupted by user" in a.transcript())
    assert until(lambda: world.client.ask(id)["ending"]) == "refused"


def reading(world, *names):
    for name in names:
        (world.root / name).write_text(f"the text of {name}")
    return call(*(tool("Read", file_path=str(world.root / name)) for name in names))


@pytest.mark.real_cli("claude")
def test_parallel_asks_are_answered_apart_and_outlast_a_sibling(world):
    a = world.claude()
    a.send(world.play("p", reading(world, "one", "two", "work/a/inside"), say("Done")))
    asks = until(lambda: len(a.asks()) == 2 and {Path(ask["detail"]).name: ask["id"] for ask in a.asks()}, a.report)
    world.roost("answer", asks["two"], "allow")
    a.stays("needs_input", asks=[asks["one"]])
    world.roost("answer", asks["one"], "deny")
    a.becomes("idle", "finished")
    a.records("the text of two")
    assert "the text of one" not in a.transcript()


@pytest.mark.real_cli("claude")
def test_of_parallel_asks_the_terminal_retires_only_the_one_that_it_answered(world):
    a = world.claude()
    a.send(world.play("p", reading(world, "one", "two"), say("Done")))
    until(lambda: len(a.asks()) == 2)
    a.press_until("Enter", gone="1 of 2")
    [left] = until(lambda: len(asks := a.asks()) == 1 and asks, a.report)
    world.roost("answer", left["id"], "deny")
    a.becomes("idle", "finished")
    assert a.transcript().count(f"the text of {Path(left['detail']).name}") == 0


def delegate(world, a):
    child = world.play("child", call(bash("touch made"), wait=1), say("Child done"))
    a.send(world.play("p", call(subagent(child)), say("Delegated")))
    ask = a.ask()
    until(lambda: a["last_answer"] == "Delegated", a.report)
    return ask


@pytest.mark.real_cli("claude")
def test_a_subagents_ask_outlives_the_main_turn(world):
    a = world.claude()
    ask = delegate(world, a)
    assert ask["subagent"]["type"] == "general-purpose"
    a.stays("needs_input", "permission", asks=[ask["id"]])
    assert PROMPT not in a.screen()
    assert world.refusal("answer", ask["id"], "deny", "--stop")["code"] == "bad_answer"
    with world.frozen(a["pid"]):
        assert "is suspended" in world.refusal("answer", ask["id"], "deny")["message"]
    world.roost("answer", ask["id"], "allow")
    a.made("made")


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize("attached", ["before", "after"])
def test_whoever_is_attached_sees_a_subagents_prompt_and_the_feed_still_answers_it(world, attached):
    a = world.claude()
    if attached == "before":
        (terminal := world.terminal("attach", "a")).sees("Ctrl-Q")
    ask = delegate(world, a)
    if attached == "after":
        terminal = world.terminal("attach", "a")
    terminal.sees(PROMPT)
    a.stays("needs_input", asks=[ask["id"]])
    assert world.json("answer", ask["id"], "allow")["ending"] == "answered"
    a.made("made")


@pytest.mark.real_cli("claude")
def test_a_subagents_work_does_not_retire_the_main_ask(world):
    a = world.claude(allow="Bash(sh *)")
    child = world.play("child", call(bash(f"sh -c '{gate('child')}'")), call(bash("sh -c 'touch worked'")), say("Done"))
    a.send(world.play("p", call(subagent(child)), call(bash("touch made"))))
    ask = a.ask()
    a.open("child")
    a.made("worked")
    a.stays("needs_input", asks=[ask["id"]])


@pytest.mark.real_cli("claude")
def test_an_answer_by_hook_spares_a_draft(world):
    a = world.claude(allow="Bash(sh *)")
    a.send(world.play("p", call(bash(f"sh -c '{gate('tool')}'")), call(bash("touch made")), say("Done")))
    a.enters("tool")
    a.draft("half a thought")
    a.open("tool")
    world.roost("answer", a.ask()["id"], "allow")
    a.becomes("idle", "finished", accepts_input=False)
    assert "half a thought" in a.screen()
