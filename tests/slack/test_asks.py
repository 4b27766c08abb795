"""Each kind of ask, answered with a button. Most kinds come only from the real Claude Code."""

import json
import re
import sys

import pytest

from support import form_server
from support.model_steps import PROMPT, ask_user, bash, call, question, say, tool
from support.slack.channel_view import filled
from support.world import until


def test_permissions_are_denied_allowed_and_always_allowed(world, link):
    room = link(a := world.claude())
    commands = ("touch never", "touch once", "touch made", "touch made")
    room.say(world.play("p", *(call(bash(command)) for command in commands), say("Done")))
    for command, button, ending in zip(
        commands, ("Deny", "Allow", "Always"), ("Denied", "Allowed", "Always allowed"), strict=False
    ):
        card = room.post(f"```\n{command}")
        assert f"Bash({command})" in card.shown
        room.click(card.buttons[button])
        room.shows(card, f"{ending} by owner, from slack")
        assert not card.buttons
    room.post("Done")
    assert [(a.folder / name).exists() for name in ("never", "once", "made")] == [False, True, True]


def test_an_answer_elsewhere_rewrites_the_card_and_a_stale_click_changes_nothing(world, slack, link):
    a = world.claude()
    a.send(world.play("p", call(bash("touch first")), call(bash("touch second")), say("Done")))
    a.ask()
    room = link(a)
    first = room.card("Allow", "touch first")
    allow = first.buttons["Allow"]
    a.sees(PROMPT)
    world.client.answer(a.ask()["id"], "allow")
    room.shows(first, "Allowed by owner, from api")
    second = room.card("Allow", "touch second")
    room.click(allow)
    until(lambda: slack.whispers)
    assert re.search("already answered.*Your click changed nothing", slack.whispers[0][1])
    a.stays("needs_input")
    a.press_until("Escape", PROMPT)
    room.shows(second, "Refused in the terminal")
    assert (second.buttons, (a.folder / "second").exists()) == ({}, False)


@pytest.mark.real_cli("claude")
def test_questions_take_one_click_or_a_form(world, slack, link):
    room = link(a := world.claude())
    several = [question("Colour?", "Red", "Blue"), question("Checks?", "Lint", "Types", "Tests", multiple=True)]
    one = call(ask_user(question("Store?", "SQLite", "Files")))
    room.say(world.play("p", one, call(ask_user(*several, question("Name?", "Ada", "Bob"))), say("Done")))
    room.click(room.card("Files").buttons["Files"])
    a.records('{"Store?":"Files"}')
    card = room.card("Answer")
    room.click(card.buttons["Answer"], inputs=filled(card, "Blue", *[None] * 5))
    until(lambda: slack.whispers and "has an empty choice" in slack.whispers[0][1])
    room.click(card.buttons["Answer"], inputs=filled(card, "Blue", None, ["Lint", "Tests"], None, "Ada", "My own"))
    a.records('{"Colour?":"Blue","Checks?":"Lint, Tests","Name?":"My own"}')
    room.shows(card, "Blue; Lint, Tests; My own")


@pytest.mark.real_cli("claude")
def test_a_plan_is_rejected_with_feedback_and_approved_with_a_mode(world, link):
    a = world.claude("a", "--permission-mode", "plan")
    a.answer_to("hello")
    room, path = link(a), until(lambda: re.search(r"/[\w/.-]+/plans/[\w-]+\.md", a.transcript()))[0]
    plan = tool("Write", file_path=path, content="# Plan\n\n1. Write **it**\n")
    write, leave = tool("Write", file_path=str(a.folder / "made"), content="x"), call(tool("ExitPlanMode"))
    room.say(world.play("p", call(plan), leave, leave, call(write), say("Done")))
    first = room.card("Reject")
    assert "```\n# Plan\n\n1. Write **it**" in first.shown
    room.click(first.buttons["Reject"], inputs=filled(first, "Add tests"))
    a.records("Add tests")
    room.shows(first, "Denied")
    room.click(room.card("Reject").buttons["Approve (acceptEdits)"])
    a.made("made")


@pytest.mark.real_cli("claude")
def test_a_form_is_filled_in(world, link):
    server = {"command": sys.executable, "args": ["-I", form_server.__file__], "alwaysLoad": True}
    a = world.claude("a", "--mcp-config", json.dumps({"mcpServers": {"forms": server}}), allow="mcp__forms")
    a.made("listed")
    room = link(a)
    room.say(world.play("p", call(tool("mcp__forms__deploy")), say("Done")))
    card = room.card("Submit")
    room.click(card.buttons["Submit"], inputs=filled(card, "eu", "3"))
    room.post("Done")
    assert json.loads((a.folder / "filled").read_text())["content"] == {"region": "eu", "replicas": 3}


@pytest.mark.real_cli("claude")
def test_trust_and_another_dialog_are_answered(world, link):
    world.claude_config(customApiKeyResponses={"approved": [], "rejected": []})
    room = link(a := world.claude(trusted=False))
    room.click(room.card("Trust").buttons["Trust"])
    room.click(room.card("Yes").buttons["Yes"])
    a.becomes("idle", "new")


def test_a_command_cannot_disguise_itself_and_a_huge_one_is_attached(world, slack, link):
    room = link(world.claude())
    command = "touch made # ``` <!channel> \u202e" + "x" * 9500 + "; touch hidden"
    room.say(world.play("p", call(bash(command)), say("Done")))
    card = room.card("Allow")
    assert "`\u200b`\u200b` &lt;!channel&gt; \\u202e" in card.shown
    assert "This is shortened" in card.shown
    until(lambda: any(b"touch hidden" in content for content in slack.files.values()))
