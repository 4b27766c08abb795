"""An agent that goes to work in another folder is followed there."""

import json
import shutil

import pytest

from support.driver import drivers
from support.model_steps import bash, call, say, tool
from support.projects import new_checkout
from support.world import Agent, until

DRIVERS = drivers()


@pytest.fixture
def shop(world):
    shop = new_checkout(world.root / "work/shop")
    shop.commit("sub/a.txt")
    return shop


def start(world, shop, agent, *args):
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


@pytest.mark.real_cli("claude")
def test_claude_code_enters_and_leaves_a_worktree(world, shop):
    a, side = (
        start(world, shop, "claude", "--allowedTools", "Bash,EnterWorktree,ExitWorktree"),
        shop.path / ".claude/worktrees/side",
    )
    a.answer_to(world.play("cd", call(bash("cd sub")), say("Done")))
    assert a["folder"] == str(shop.path)
    a.answer_to(
        world.play(
            "enter",
            call(bash("cd ..")),
            call({"name": "EnterWorktree", "input": {"name": "side"}}),
            call(bash("ls")),
            say("In"),
        )
    )
    until(lambda: a.turns()[-1]["output_tokens"] == 2 * a.turns()[0]["output_tokens"], "no reply is missed in the move")
    works_in(a, side, "worktree-side")
    world.roost("goal", "start", "a", world.play("goal", say("Done")), "--check", f'test "$(pwd)" = {side}')
    until(lambda: a["goal"]["state"] == "done", lambda: a["goal"])
    works_in(a := resumed(world), side, "worktree-side")
    a.answer_to(world.play("exit", call(tool("ExitWorktree", action="keep")), say("Out")))
    works_in(a, shop.path, "main")


@pytest.mark.real_cli("claude")
def test_claude_code_starts_in_a_worktree_that_is_later_removed(world, shop):
    world.claude_config(projects={str(shop.path): {"hasTrustDialogAccepted": True}})
    a = start(world, shop, "claude", "--worktree", "side", "--allowedTools", "Bash")
    works_in(a, side := shop.path / ".claude/worktrees/side", "worktree-side")
    world.roost("stop", "a")
    shutil.rmtree(side)
    assert "does not exist" in a["changes_problem"]
    works_in(resumed(world), shop.path, "main")


@pytest.mark.real_cli("claude")
def test_claude_code_is_sent_to_a_folder_that_is_no_repository(world, shop):
    a, other = start(world, shop, "claude"), world.folder("work/other")
    a.answer_to(world.play("p", say("Hello")))
    a.send(f"/cd {other}", command=True)
    a.becomes("idle", folder=str(other), branch=None)
    shutil.rmtree(shop.path)
    resumed(world).answer_to(world.play("q", say("Again")))
    assert a["folder"] == str(other) and "play:p" in world.heard()


@pytest.mark.real_cli("codex")
def test_codex_starts_in_a_worktree(world, shop):
    a = start(world, shop, "codex", "--worktree")
    a.answer_to(world.play("p", say("Hello")))
    [side] = (world.home / ".codex/worktrees").glob("*/shop")
    works_in(a, side, None, "codex")
    works_in(resumed(world), side, None, "codex")


@pytest.mark.real_cli("gemini")
def test_gemini_starts_in_a_worktree(world, shop):
    file = world.home / ".gemini/settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"experimental": {"worktrees": True}}))
    a, side = start(world, shop, "gemini", "--worktree", "side"), shop.path / ".gemini/worktrees/side"
    works_in(a, side, "worktree-side", "gemini")
    works_in(resumed(world), side, "worktree-side", "gemini")


@pytest.mark.real_cli("opencode")
def test_opencode_moves_its_conversation_and_asks_from_there(world, shop):
    DRIVERS["opencode"].prepare(world, shop.path)
    shop.git("add", ".")
    shop.git("commit", "-m", "Set opencode up")
    shop.git("worktree", "add", side := shop.path.with_name("side"))
    a = start(world, shop, "opencode")
    a.answer_to(world.play("p", say("Hello")))
    shop.git("restore", ".")  # opencode has rewritten its settings, and would offer to take that change along
    a.keys("-l", "/move")
    a.sees("Move to another")
    a.keys("Enter")
    a.sees(str(side))
    a.keys("Down", "Enter")
    works_in(a, side, "side", "opencode")
    a.send(world.play("ask", call(DRIVERS["opencode"].asking("touch allowed")), say("Done")))
    a.client.answer(a.ask()["id"], "allow")
    until((side / "allowed").exists)
    works_in(resumed(world), side, "side", "opencode")


@pytest.mark.real_cli("pi")
def test_pi_takes_up_a_conversation_of_another_folder(world, shop):
    other = new_checkout(world.root / "work/other")
    other.git("switch", "--create", "elsewhere")
    start(world, other, "pi").answer_to(world.play("p", say("Hello")))
    world.roost("rm", "--force", "a")
    [file] = (world.home / ".pi").rglob("*.jsonl")
    works_in(start(world, shop, "pi", "--session", str(file)), other.path, "elsewhere", "pi")
    shutil.rmtree(shop.path)
    works_in(resumed(world), other.path, "elsewhere", "pi")


@pytest.mark.parametrize(
    ("agent", "flags"),
    [
        pytest.param("codex", ["--cd"], marks=pytest.mark.real_cli("codex")),
        pytest.param("opencode", [], marks=pytest.mark.real_cli("opencode")),
    ],
)
def test_one_that_moved_is_resumed_after_its_first_folder_has_gone(world, shop, agent, flags):
    other = new_checkout(world.root / "work/other")
    DRIVERS[agent].prepare(world, other.path)
    start(world, shop, agent, *flags, str(other.path)).answer_to(world.play("p", say("Hello")))
    shutil.rmtree(shop.path)
    works_in(resumed(world), other.path, "main", agent)
