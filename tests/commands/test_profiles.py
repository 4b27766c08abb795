"""Profiles, on the real Claude Code."""

import re
import shutil
from pathlib import Path

import pytest

from support.model_steps import bash, call, say
from support.world import Agent

DOCS = (Path(__file__).parents[2] / "docs" / "agents.md").read_text()
PROFILES = re.search(r"(?s)```toml\n(# config.toml\n.*?)```", DOCS)[1]


def configure(world, profiles):
    world.configure(f"[alerts]\ndesktop = false\n{profiles}")


def problems(world):
    return {word["source"]: word["problem"] for word in world.client.explain("a")["sources"] if word["problem"]}


@pytest.mark.real_cli("claude")
def test_a_second_config_folder_holds_the_conversation_and_resume_finds_it(world):
    second = world.folder("home/.claude-work")
    shutil.copy(world.home / ".claude.json", second)
    configure(world, PROFILES)
    a = world.claude(options=["--profile", "work"])
    assert a.answer_to(world.play("heron", say("Noted"))) == "Noted"
    assert (a["agent"], a["profile"], problems(world)) == ("claude", "work", {})
    assert [path.relative_to(world.home).parts[0] for path in world.home.glob("*/projects/*/*.jsonl")] == [
        ".claude-work"
    ]
    world.roost("stop", "a")
    world.roost("resume", "a")
    Agent(world, "a").answer_to(world.play("again", say("Still here")))
    assert "play:heron" in world.heard()


@pytest.mark.real_cli("claude")
def test_a_wrapper_that_stays_above_the_agent_gets_the_arguments_and_hides_nothing(world):
    wrapper = world.script("wrapper", 'echo "$@" >arguments\nclaude "$@"\nexit $?')
    wrapper.rename(world.folder("home/bin") / "claude-in-sandbox")
    configure(world, PROFILES)
    world.roost("new", str(world.folder("work/a")), "--name", "a", "--agent", "wrapped", "--", "--model", "sonnet")
    a = Agent(world, "a")
    assert (a.folder / "arguments").read_text().endswith(" --permission-mode plan --model sonnet\n")
    assert a.answer_to(world.play("p", say("Arrived"))) == "Arrived"
    assert problems(world) == {}
    assert world.json("stop", "a")["reason"] == "stopped"


@pytest.mark.real_cli("claude")
def test_a_wrapper_that_rejects_the_plugin_is_launched_without_it_and_that_is_said(world):
    rejecting = """case "$*" in *--plugin-dir*) echo "error: unknown option '--plugin-dir'" >&2; exit 1;; esac"""
    world.script("old-claude", f'{rejecting}\nexec claude "$@"')
    configure(world, '[profiles.old]\ncommand = "old-claude"')
    a = world.claude(options=["--profile", "old"])
    message = a.send(world.play("p", call(bash("touch made")), say("All finished")))
    assert world.client.answer(a.ask()["id"], "allow")["ending"] == "answered"
    a.made("made")
    assert world.client.wait_message(message["id"], timeout=60)["answer"] == "All finished"
    assert "rejected roost's hooks" in world.roost("explain", "a").stdout
    failed = {check["name"]: check["detail"] for check in world.json("doctor", status=1) if not check["ok"]}
    assert failed["hooks"].startswith("a: this version of the agent rejected roost's hooks")


def test_a_profile_goes_with_the_right_agent_or_is_refused(world):
    (world.folder("roost/agents") / "job.toml").write_text(
        "command = ['sh', '-c', 'roost report idle --text $WORD; cat']"
    )
    configure(world, f'{PROFILES}\n[profiles.job]\nenv = {{ WORD = "heron" }}')
    assert world.json("new", "--name", "a", "--agent", "job")["agent"] == "job"
    Agent(world, "a").becomes("idle", last_answer="heron")
    assert world.refusal("new", "--profile", "work", "--agent", "job")["message"] == (
        "the profile work is for claude, not job"
    )
    assert world.refusal("new", "--profile", "play")["hint"] == "The settings have: work, wrapped, job."
    assert world.refusal("new", "--profile", "wrapped")["hint"] == "Correct the profile's `command`."
