"""Every page by axe, in both themes and at both sizes, and the board by keyboard alone."""

import pytest
from playwright.sync_api import expect

from support.model_steps import THINKING, ask_user, bash, call, question, say
from web.browsing import DESKTOP, PHONE, stand_in

ANSWER = "# Done\n\n- `code` and https://example.com\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```sh\nmake\n```"
PAGES = {
    "": "unread",
    "feed": "Which colour?",
    "timeline": "agents worked for",
    "sessions/asking": "until the ask is answered",
    "sessions/asking/terminal": "140×45",
    "sessions/asking/state": "What each source last said",
    "search?words=colour": "turn 2",
    "archive": "Nothing is archived",
    "sessions/nobody": "There is no session",
}


@pytest.mark.usefixtures("node_packages")
def test_axe_finds_nothing_and_nothing_overflows(world, visit):
    asking = stand_in(world, "asking")
    asking.answer_to(world.play("answer", say(ANSWER)))
    asking.send(world.play("question", call(ask_user(question("Which colour?", "Red", "Blue")))))
    asking.send("afterwards")
    stand_in(world, "a-name-that-is-as-long-as-a-name-may-be0").send(
        world.play("command", call(bash("touch " + "x" * 300)))
    )
    stand_in(world, "thinking").send(world.play("thinking", THINKING))
    stand_in(world, "unread").send(world.play("answer", say(ANSWER)))
    for board in (visit(**DESKTOP, color_scheme="light"), visit(**PHONE, color_scheme="dark")):
        for path, sign in PAGES.items():
            board.open(path)
            board.shows(sign)
            assert (path, board.violations(), board.overflows()) == (path, [], [])
        board.open("")
        for dialog in ("New session", "Settings and keys"):
            board.button(dialog).click()
            assert (dialog, board.violations(), board.overflows()) == (dialog, [], [])
            board.button("Close").click()


def test_the_keyboard_alone_finds_answers_and_sends(world, board):
    *_, a = (stand_in(world, name) for name in "bca")
    keyboard = board.page.keyboard
    board.page.add_init_script("Element.prototype.moveBefore = Element.prototype.insertBefore")  # as in Safari
    board.page.reload()
    expect(board.page.locator(".row strong")).to_have_text(["b", "c", "a"])
    for key, name in (("j", "b"), ("j", "c"), ("k", "b"), ("j", "c"), ("j", "a")):
        keyboard.press(key)
        expect(board.row(name)).to_be_focused()
    a.send(world.play("p", call(bash("touch made")), say("Done")))
    expect(board.row("a")).to_contain_text("Needs input")
    expect(board.row("a")).to_be_focused()
    keyboard.press("f")
    board.shows("touch made")
    for key in ("j", "Tab", "Tab"):
        keyboard.press(key)
    expect(board.button("Allow")).to_be_focused()
    expect(board.button("Allow")).to_be_enabled()
    keyboard.press("Enter")
    expect(board.page.get_by_role("main")).to_be_focused()
    a.becomes("idle", seen=False)
    expect(board.page).to_have_title("(1) roost")
    keyboard.press(".")
    board.shows("Done")
    keyboard.type("/just fine\n")
    world.hears("just fine")

    board.open("")
    board.shows("At rest")
    keyboard.press("?")
    board.page.get_by_label("Single-key shortcuts").uncheck()
    keyboard.press("Escape")
    expect(board.page.get_by_role("dialog")).to_have_count(0)
    keyboard.press("f")
    assert board.page.evaluate("location.hash") == "#/"
