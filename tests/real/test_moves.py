"""An agent that goes to work in another folder is followed there."""

import json
import shutil

import pytest

from support import programs
from support.driver import drivers
from support.plays import bash, call, say, tool
from support.projects import new_checkout
from support.world import Agent, until

DRIVERS = {driver.name: driver for driver in drivers()}


@pytest.fixture
def shop(bare):
    shop = new_checkout(bare.root / "work/shop")
    shop.commit("sub/a.txt")
    return shop


def start(world, shop, agent, *args):
    if agent not in programs.installed():
        pytest.skip(f"{agent} is not installed: `make test` installs it when npm is there")
    args = [*DRIVERS[agent].prepare(world, shop.path), *args]
    world.roost("new", str(shop.path), "--name", "a", "--agent", agent, "--trust", "--", *args)
    return Agent(world, "a")


def resumed(world):
    world.roost("stop", "a")
    world.roost("resume", "a")
    return Agent(world, "a")


def works_in(a, folder, branch, agent="claude"):
    """By `ls`, and in truth: a file that the agent makes now is there, and in the diff."""
    a.becomes("idle", folder=str(folder), branch=branch)
    name = f"made-{len(a.turns())}"
    step = bash(f"touch {name}") if agent == "claude" else DRIVERS[agent].running(f"touch {name}")
    assert a.answer_to(a.world.play(name, call(step), say("Done"))) == "Done"
    assert (folder / name).exists() and name in a["changes"]["uncommitted"] and name in a.client.diff("a")["text"]


def test_claude_code_enters_and_leaves_a_worktree(w, shop):
    a, side = (
        start(w, shop, "claude", "--allowedTools", "Bash,EnterWorktree,ExitWorktree"),
        shop.path / ".claude/worktrees/side",
    )
    a.answer_to(w.play("cd", call(bash("cd sub")), say("Done")))
    assert a["folder"] == str(shop.path)
    a.answer_to(
        w.play(
            "enter",
            call(bash("cd ..")),
            call({"name": "EnterWorktree", "input": {"name": "side"}}),
            call(bash("ls")),
            say("In"),
        )
    )
    until(lambda: a.turns()[-1]["output_tokens"] == 2 * a.turns()[0]["output_tokens"], "no reply is missed in the move")
    works_in(a, side, "worktree-side")
    w.roost("goal", "start", "a", w.play("goal", say("Done")), "--check", f'test "$(pwd)" = {side}')
    until(lambda: a["goal"]["state"] == "done", lambda: a["goal"])
    works_in(a := resumed(w), side, "worktree-side")
    a.answer_to(w.play("exit", call(tool("ExitWorktree", action="keep")), say("Out")))
    works_in(a, shop.path, "main")


def test_claude_code_starts_in_a_worktree_that_is_later_removed(w, shop):
    w.claude_config(projects={str(shop.path): {"hasTrustDialogAccepted": True}})
    a = start(w, shop, "claude", "--worktree", "side", "--allowedTools", "Bash")
    works_in(a, side := shop.path / ".claude/worktrees/side", "worktree-side")
    w.roost("stop", "a")
    shutil.rmtree(side)
    assert "does not exist" in a["changes_problem"]
    works_in(resumed(w), shop.path, "main")


def test_claude_code_is_sent_to_a_folder_that_is_no_repository(w, shop):
    a, other = start(w, shop, "claude"), w.folder("work/other")
    a.answer_to(w.play("p", say("Hello")))
    a.send(f"/cd {other}", command=True)
    a.becomes("idle", folder=str(other), branch=None)
    resumed(w).answer_to(w.play("q", say("Again")))
    assert a["folder"] == str(other) and "play:p" in w.heard()


def test_codex_starts_in_a_worktree(bare, shop):
    a = start(bare, shop, "codex", "--worktree")
    a.answer_to(bare.play("p", say("Hello")))
    [side] = (bare.home / ".codex/worktrees").glob("*/shop")
    works_in(a, side, None, "codex")
    works_in(resumed(bare), side, None, "codex")


def test_gemini_starts_in_a_worktree(bare, shop):
    file = bare.home / ".gemini/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"experimental": {"worktrees": True}}))
    a, side = start(bare, shop, "gemini", "--worktree", "side"), shop.path / ".gemini/worktrees/side"
    works_in(a, side, "worktree-side", "gemini")
    works_in(resumed(bare), side, "worktree-side", "gemini")


def test_opencode_moves_its_conversation_and_asks_from_there(bare, shop):
    DRIVERS["opencode"].prepare(bare, shop.path)
    shop.git("add", ".")
    shop.git("commit", "-m", "Set opencode up")
    shop.git("worktree", "add", side := shop.path.with_name("side"))
    a = start(bare, shop, "opencode")
    a.answer_to(bare.play("p", say("Hello")))
    shop.git("restore", ".")  # opencode has rewritten its settings, and would offer to take that change along
    a.keys("-l", "/move")
    a.sees("Move to another")
    a.keys("Enter")
    a.sees(str(side))
    a.keys("Down", "Enter")
    works_in(a, side, "side", "opencode")
    a.send(bare.play("ask", call(DRIVERS["opencode"].asking("touch allowed")), say("Done")))
    a.client.answer(a.ask()["id"], "allow")
    until((side / "allowed").exists)
    works_in(resumed(bare), side, "side", "opencode")


def test_pi_takes_up_a_conversation_of_another_folder(bare, shop):
    other = new_checkout(bare.root / "work/other")
    other.git("switch", "--create", "elsewhere")
    start(bare, other, "pi").answer_to(bare.play("p", say("Hello")))
    bare.roost("rm", "--force", "a")
    [file] = (bare.home / ".pi").rglob("*.jsonl")
    works_in(start(bare, shop, "pi", "--session", str(file)), other.path, "elsewhere", "pi")
    works_in(resumed(bare), other.path, "elsewhere", "pi")
