"""Profiles, on the real Claude Code."""

import re
import shutil
from pathlib import Path

from support.plays import bash, call, say
from support.world import Agent

DOCS = (Path(__file__).parents[2] / "docs" / "agents.md").read_text()
PROFILES = re.search(r"(?s)```toml\n(# config.toml\n.*?)```", DOCS)[1]


def configure(world, profiles):
    world.configure(f"[alerts]\ndesktop = false\n{profiles}")


def problems(world):
    return {word["source"]: word["problem"] for word in world.client.explain("a")["sources"] if word["problem"]}


def test_a_second_config_folder_holds_the_conversation_and_resume_finds_it(w):
    second = w.folder("home/.claude-work")
    shutil.copy(w.home / ".claude.json", second)
    configure(w, PROFILES)
    a = w.claude(options=["--profile", "work"])
    assert a.answer_to(w.play("heron", say("Noted"))) == "Noted"
    assert (a["agent"], a["profile"], problems(w)) == ("claude", "work", {})
    assert [path.relative_to(w.home).parts[0] for path in w.home.glob("*/projects/*/*.jsonl")] == [".claude-work"]
    w.roost("stop", "a")
    w.roost("resume", "a")
    Agent(w, "a").answer_to(w.play("again", say("Still here")))
    assert "play:heron" in w.heard()


def test_a_wrapper_that_stays_above_the_agent_gets_the_arguments_and_hides_nothing(w):
    wrapper = w.script("wrapper", 'echo "$@" >arguments\nclaude "$@"\nexit $?')
    wrapper.rename(w.folder("home/bin") / "claude-in-sandbox")
    configure(w, PROFILES)
    w.roost("new", str(w.folder("work/a")), "--name", "a", "--agent", "wrapped", "--", "--model", "sonnet")
    a = Agent(w, "a")
    assert (a.folder / "arguments").read_text().endswith(" --permission-mode plan --model sonnet\n")
    assert a.answer_to(w.play("p", say("Arrived"))) == "Arrived"
    assert problems(w) == {}
    assert w.json("stop", "a")["reason"] == "stopped"


def test_a_wrapper_that_rejects_the_plugin_is_launched_without_it_and_that_is_said(w):
    rejecting = """case "$*" in *--plugin-dir*) echo "error: unknown option '--plugin-dir'" >&2; exit 1;; esac"""
    w.script("old-claude", f'{rejecting}\nexec claude "$@"')
    configure(w, '[profiles.old]\ncommand = "old-claude"')
    a = w.claude(options=["--profile", "old"])
    message = a.send(w.play("p", call(bash("touch made")), say("All finished")))
    assert w.client.answer(a.ask()["id"], "allow")["ending"] == "answered"
    a.made("made")
    assert w.client.wait_message(message["id"], timeout=60)["answer"] == "All finished"
    assert "rejected roost's hooks" in w.roost("explain", "a").stdout
    w.keep_only("claude")
    failed = {check["name"]: check["detail"] for check in w.json("doctor", status=1) if not check["ok"]}
    assert failed["hooks"].startswith("a: this version of the agent rejected roost's hooks")


def test_a_profile_goes_with_the_right_agent_or_is_refused(bare):
    (bare.folder("roost/agents") / "job.toml").write_text(
        "command = ['sh', '-c', 'roost report idle --text $WORD; cat']"
    )
    configure(bare, f'{PROFILES}\n[profiles.job]\nenv = {{ WORD = "heron" }}')
    assert bare.json("new", "--name", "a", "--agent", "job")["agent"] == "job"
    Agent(bare, "a").becomes("idle", last_answer="heron")
    assert bare.refusal("new", "--profile", "work", "--agent", "job")["message"] == (
        "the profile work is for claude, not job"
    )
    assert bare.refusal("new", "--profile", "play")["hint"] == "The settings have: work, wrapped, job."
    assert bare.refusal("new", "--profile", "wrapped")["hint"] == "Correct the profile's `command`."
