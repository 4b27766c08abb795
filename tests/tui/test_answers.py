"""Each kind of ask, answered in place."""

import json
import re
import sys

import pytest

from support import form_server
from support.model_steps import ask_user, bash, call, question, say, tool
from support.world import until

pytestmark = pytest.mark.anyio


def answers(world, *keys):
    given = [ask["answer"] for ask in world.client.feed(all=True) if ask["ending"] == "answered"]
    return [tuple(answer[key] for key in keys) for answer in given]


async def test_trust_and_permissions(world, at_board):
    a = world.claude(trusted=False)
    a.send(world.play("p", *(call(bash(f"touch {name}")) for name in ("one", "two", "three", "four")), say("Done")))
    async with at_board(world) as person:
        for shown, keys in (
            ("y trust it", "y"),
            ("▌ touch one", "y"),
            ("Always allows Bash(touch two", "a"),
            ("▌ touch three", "n"),
            ("▌ touch four", ["m", *"not any", "enter"]),
        ):
            await person.reads(shown)
            await person.bursts(*keys)
        await person.sees("unread · Done")
    assert answers(world, "answer", "message")[1:] == [
        ("allow", None),
        ("always", None),
        ("deny", None),
        ("deny", "not any"),
    ]
    assert sorted(path.name for path in a.folder.glob("[a-z]*")) == ["one", "two"]


@pytest.mark.real_cli("claude")
async def test_questions(world, at_board):
    colour, checks = question("Which colour?", "Red", "Blue"), question("Which?", "Lint", "Types", multiple=True)
    world.claude().send(
        world.play("p", call(ask_user(question("Size?", "S", "M"))), call(ask_user(colour, checks)), say("Done"))
    )
    async with at_board(world) as person:
        await person.reads("2 M  Use M")
        await person.press("3")
        await person.sees("does not take 3")
        await person.reads("Size?")
        await person.press("2")
        await person.reads("Which colour? (1 of 2)")
        await person.press("1", "backspace")
        await person.bursts("t", *"Te", "escape")
        await person.reads("type an answer")
        await person.bursts("t", *"al", "enter")
        await person.reads("✓ Which colour?  Teal")
        await person.press("1", "2", "1")
        await person.sees("2 [x] Types")
        await person.press("y", "y")
        await person.sees("Too soon")
        await person.reads("y send")
        await person.press("y")
        await person.sees("unread · Done")
    assert answers(world, "choices") == [([["M"]],), ([["Teal"], ["Types"]],)]


@pytest.mark.real_cli("claude")
async def test_a_long_plan_is_read_to_its_end_and_approved_in_a_mode(world, at_board):
    a = world.claude("a", "--permission-mode", "plan")
    a.answer_to("hello")
    path = until(lambda: re.search(r"/[\w/.-]+/plans/[\w-]+\.md", a.transcript()))[0]
    plan = "".join(f"{n}. Step {n}\n" for n in range(1, 21))
    a.send(world.play("p", call(tool("Write", file_path=path, content=plan)), call(tool("ExitPlanMode")), say("Done")))
    async with at_board(world) as person:
        await person.sees("more below")
        assert "Step 20" not in person.screen()
        await person.press("pagedown", "pagedown")
        await person.reads("Step 20")
        await person.loses("more below")
        await person.press("2")
        await person.sees("unread · Done")
    assert answers(world, "answer", "mode") == [("allow", "acceptEdits")]


@pytest.mark.real_cli("claude")
async def test_a_form_is_corrected_after_a_refusal(world, at_board):
    server = {"command": sys.executable, "args": ["-I", form_server.__file__], "alwaysLoad": True}
    a = world.claude("a", "--mcp-config", json.dumps({"mcpServers": {"forms": server}}), allow="mcp__forms")
    a.made("listed")
    a.send(world.play("p", call(tool("mcp__forms__deploy")), say("Done")))
    async with at_board(world) as person:
        await person.reads("2 us")
        await person.bursts("2", "t", *"many", "enter")
        await person.reads("y send")
        await person.press("y")
        await person.reads("takes a value of type integer")
        await person.press("backspace")
        await person.reads("y leave empty")
        await person.bursts("t", "3", "enter")
        await person.reads("y send")
        await person.press("y")
        await person.sees("unread · Done")
    assert json.loads((a.folder / "filled").read_text())["content"] == {"region": "us", "replicas": 3}


@pytest.mark.real_cli("claude")
async def test_a_dialog_is_answered_by_its_own_options(world, at_board):
    world.claude_config(customApiKeyResponses={"approved": [], "rejected": []})
    a = world.claude()
    async with at_board(world) as person:
        await person.reads("1 Yes")
        await person.press("1")
        await person.until(lambda: a.is_("idle"))
    assert answers(world, "choices") == [([["Yes"]],)]
