"""Each kind of ask of the real Claude Code, answered in a real browser."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from support import form_server
from support.model_steps import ask_user, bash, call, question, say, tool
from support.world import until
from web.browsing import PHONE, stand_in


@pytest.mark.real_cli("claude")
def test_permissions_are_allowed_denied_and_always_allowed(world, board):
    a, page = world.claude(), board.open("feed")
    (file := a.folder / "notes").write_text("one\ntwo\n")
    edit = tool("Edit", file_path=str(file), old_string="one\ntwo", new_string="one\nthree")
    calls = [tool("Read", file_path=str(file)), edit, bash("touch never"), bash("touch made"), bash("touch made")]
    a.send(world.play("p", *map(call, calls), say("Done")))

    expect(page.locator(".ask .removed")).to_have_text("-two")
    expect(page.locator(".ask .added")).to_have_text("+three")
    expect(page).to_have_title("(1) roost")
    board.button("Allow").click()
    board.shows("touch never")
    board.button("Deny with a note…").click()
    page.keyboard.type("Use the other name")
    board.button("Deny and send").click()
    board.shows("Always allows Bash(touch made)")
    board.button("Always allow").click()

    a.becomes("idle", "finished")
    a.records("Use the other name")
    assert file.read_text() == "one\nthree\n"
    assert [(a.folder / name).exists() for name in ("never", "made")] == [False, True]
    page.get_by_text("Earlier asks").click()
    board.shows("Denied by you, via web")


@pytest.mark.real_cli("claude")
def test_questions_are_answered_on_a_phone(world, visit):
    a, board = world.claude(), visit(**PHONE)
    asking = [question("Colour?", "Red", "Blue"), question("Checks?", "Lint", "Types", "Tests", multiple=True)]
    a.send(world.play("p", call(ask_user(*asking, question("Name?", "Ada", "Bob"))), say("Done")))
    board.row("a").tap()
    board.button("Answer").tap()
    expect(board.page.get_by_role("alert")).to_contain_text("empty choice")
    for label in ("Blue", "Lint", "Tests", "Ada"):
        board.page.get_by_label(label).tap()
    board.page.get_by_role("group", name="Name?").get_by_label("Your own answer").fill("My own")
    assert board.overflows() == []
    board.button("Answer").tap()
    a.records('{"Colour?":"Blue","Checks?":"Lint, Tests","Name?":"My own"}')


@pytest.mark.real_cli("claude")
def test_a_plan_is_rendered_and_approved_with_a_mode(world, board):
    a, page = world.claude("a", "--permission-mode", "plan"), board.open("feed")
    a.answer_to("hello")
    path = until(lambda: re.search(r"/[\w/.-]+/plans/[\w-]+\.md", a.transcript()))[0]
    plan = tool("Write", file_path=path, content="# Plan\n\n1. Write **it**\n")
    write = tool("Write", file_path=str(a.folder / "made"), content="x")
    a.send(world.play("p", call(plan), call(tool("ExitPlanMode")), call(write), say("Done")))
    expect(page.locator(".ask ol li strong")).to_have_text("it")
    page.get_by_label("Then work in mode").select_option("acceptEdits")
    board.button("Approve").click()
    a.made("made")


@pytest.mark.real_cli("claude")
def test_a_form_is_filled_in(world, board):
    server = {"command": sys.executable, "args": ["-I", form_server.__file__], "alwaysLoad": True}
    a = world.claude("a", "--mcp-config", json.dumps({"mcpServers": {"forms": server}}), allow="mcp__forms")
    a.made("listed")
    a.send(world.play("p", call(tool("mcp__forms__deploy")), say("Done")))
    page = board.open("feed")
    page.get_by_label("eu", exact=True).check()
    page.get_by_label("replicas").fill("3")
    board.button("Submit").click()
    a.becomes("idle", "finished")
    assert json.loads((a.folder / "filled").read_text())["content"] == {"region": "eu", "replicas": 3}


@pytest.mark.real_cli("claude")
def test_trust_and_another_dialog_are_answered(world, board):
    world.claude_config(customApiKeyResponses={"approved": [], "rejected": []})
    a, page = world.claude(trusted=False), board.open("feed")
    board.button("Trust").click()
    page.get_by_role("radio", name="Yes").check()
    board.button("Choose").click()
    a.becomes("idle", "new")


def test_a_double_click_answers_one_ask(world, board):
    a, b, page = stand_in(world, "a"), stand_in(world, "b"), board.open("feed")
    for agent in (a, b):
        agent.send(world.play("p", call(bash("touch made")), say("Done")))
        agent.ask()
    expect(page.locator(".ask")).to_have_count(2)
    board.button("Allow").first.click()
    expect(page.locator(".ask")).to_have_count(1)
    expect(board.button("Allow")).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    b.stays("needs_input")
    page.mouse.down()
    page.mouse.up()
    b.made("made")
