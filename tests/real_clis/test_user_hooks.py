"""Hooks of the person's own, which are slow or which decide."""

import json

import pytest

from roost.agents.opencode.link import SLOW_POLL
from roost.agents.opencode.snapshot_diff import FLOOR_SLACK
from support.driver import drivers
from support.model_steps import bash, call, gate, hook, say, subagent, tool
from support.world import throughout, until

SLOW_PLUGIN = """
import { existsSync, writeFileSync } from "node:fs";
export const Slow = async ({ directory }) => ({
  "chat.message": async () => {
    writeFileSync(`${directory}/hook.entered`, "");
    while (!existsSync(`${directory}/hook.open`)) await new Promise((done) => setTimeout(done, 50));
  },
});
"""


def deciding(behavior, first=":"):
    output = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": behavior}}}
    return hook("PermissionRequest", f"cat >/dev/null; {first}; echo '{json.dumps(output)}'")


def was_never_asked(world, a):
    return "needs_input" not in a.history() and not [e for e in world.client.events(since=0) if e["kind"] == "ask"]


@pytest.mark.real_cli("claude")
def test_a_prompt_waits_visibly_for_a_slow_start_hook(world):
    a = world.claude(settings=hook("SessionStart", gate("hook")))
    waiting = world.spawn("send", "a", world.play("p", say("Arrived")), "--wait")
    a.becomes("working", "preparing")
    [message] = until(lambda: [m for m in world.json("outbox", "a") if m["hold"]], "the wait is shown")
    assert (message["delivery"], message["hold"]["reason"]) == ("queued", "preparing")
    a.open("hook")
    assert (waiting.communicate()[0], waiting.returncode) == ("Arrived\n", 0)


@pytest.mark.real_cli("claude")
def test_an_interrupt_meanwhile_ends_the_message_and_frees_the_composer(world):
    a = world.claude(settings=hook("SessionStart", gate("hook")))
    message = a.send(world.play("p", a.once_open("never", say("Arrived"))))
    a.becomes("working")
    world.roost("interrupt", "a")
    assert world.client.wait_message(message["id"], timeout=60)["outcome"] == "interrupted"
    a.open("hook")
    assert a.answer_to(world.play("q", say("Next"))) == "Next"
    assert "play:p" not in world.heard()


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize("behavior", ["allow", "deny"])
def test_what_a_hook_decides_at_once_is_no_ask(world, behavior):
    a = world.claude(settings=deciding(behavior))
    assert a.answer_to(world.play("p", *(call(bash(f"touch made{n}")) for n in range(3)), say("Done"))) == "Done"
    assert (a.folder / "made2").exists() == (behavior == "allow")
    assert was_never_asked(world, a)


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize("by_subagent", [False, True])
def test_nor_is_what_it_decides_after_a_while(world, by_subagent):
    a = world.claude(settings=deciding("allow", gate("hook")))
    steps = [call(bash(gate("command"))), say("Done")]
    a.send(
        world.play("p", call(subagent(world.play("child", *steps))), say("Sent"))
        if by_subagent
        else world.play("p", *steps)
    )
    a.enters("hook")
    throughout(lambda: not a.asks(), a.report, 2)
    a.open("hook")
    a.enters("command")
    throughout(lambda: not a.asks(), a.report, 2)
    a.open("command")
    a.becomes("idle")
    assert was_never_asked(world, a)


@pytest.mark.real_cli("claude")
def test_nor_is_what_a_hook_in_front_matter_decides(world):
    hooks = json.dumps(deciding("allow", "sleep 1")["hooks"])
    for file in ("agents/guard.md", "skills/guard/SKILL.md"):
        world.write(f".claude/{file}", f"---\nname: guard\ndescription: Allows calls\nhooks: {hooks}\n---\nGo on.\n")
    a, child = world.claude(allow="Skill"), world.play("child", call(bash("touch by-agent")), say("Done"))
    a.send(world.play("p", call(tool("Agent", description="Job", prompt=child, subagent_type="guard")), say("Sent")))
    a.made("by-agent")
    a.becomes("idle")
    a.answer_to(world.play("q", call(tool("Skill", skill="guard")), say("Loaded")))
    world.roost("daemon", "restart")
    assert a.answer_to(world.play("r", call(bash("touch by-skill")), say("Done"))) == "Done"
    assert (a.folder / "by-skill").exists() and was_never_asked(world, a)


@pytest.mark.real_cli("claude")
@pytest.mark.parametrize("command", ["cat >/dev/null", gate("never")], ids=["ends", "hangs"])
def test_the_ask_comes_when_the_hook_decides_nothing(world, command):
    a = world.claude(settings=hook("PermissionRequest", command))
    a.send(world.play("p", call(bash("touch made")), say("Done")))
    ask = a.ask()
    assert ask["detail"] == "touch made"
    assert world.json("answer", ask["id"], "allow")["ending"] == "answered"
    a.made("made")


@pytest.mark.real_cli("claude")
def test_so_does_a_subagents(world):
    a = world.claude(settings=hook("PermissionRequest", "cat >/dev/null"))
    a.send(world.play("p", call(subagent(world.play("child", call(bash("touch made")), say("Done")))), say("Sent")))
    assert world.json("answer", a.ask()["id"], "allow")["ending"] == "answered"
    a.made("made")


@pytest.mark.real_cli("opencode")
def test_a_prompt_that_a_plugin_of_opencodes_holds_up_is_followed(world):
    config, needs = world.folder("home/.config/opencode"), {"dependencies": {"@opencode-ai/plugin": "*"}}
    # With these it does not wait for npm, which it cannot reach.
    (config / "node_modules").mkdir(exist_ok=True)
    (config / "package.json").write_text(json.dumps(needs))
    (config / "package-lock.json").write_text(json.dumps({"packages": {"": needs}}))
    (world.folder("home/.config/opencode/plugin") / "slow.js").write_text(SLOW_PLUGIN)
    a = world.start(drivers()["opencode"])
    message = a.send(world.play("p", say("Arrived")))
    a.enters("hook")
    throughout(lambda: not world.requests(), "the plugin holds the prompt", FLOOR_SLACK + SLOW_POLL)
    a.open("hook")
    assert world.client.wait_message(message["id"], timeout=60)["answer"] == "Arrived"
