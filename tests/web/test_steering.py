"""Steering a turn from the send box, and attaching files."""

import re
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from support.model_steps import bash, call, gate, say
from support.world import Agent, until
from web.browsing import PHONE, stand_in
from web.test_lost_replies import send_twice

HAND_OVER = """(target, [kind, name]) => {
    const data = new DataTransfer(), how = {bubbles: true, cancelable: true};
    data.items.add(new File([`by ${kind}`], name));
    target.dispatchEvent(kind === "paste"
        ? new ClipboardEvent(kind, {...how, clipboardData: data})
        : new DragEvent(kind, {...how, dataTransfer: data}));
}"""


def pick(board, button, name, content):
    with board.page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def received(agent):
    """The contents of the files that the agent's only prompt names."""
    (turn,) = until(agent.turns)
    return [Path(path).read_text() for path in re.findall(r"/\S+\.txt", turn["prompt"])]


def test_a_message_is_queued_steers_the_turn_or_interrupts_it(world, visit):
    a, board = stand_in(world, "a", "--allowedTools", "Bash"), visit(**PHONE)
    box = board.open("sessions/a").get_by_label("Message a")

    def send(text, button):
        box.fill(text)
        assert board.overflows() == []
        board.button(button).tap()
        expect(box).to_have_value("")

    send(world.play("p", call(bash(gate("tool"))), say("Done")), "Send")
    a.enters("tool")
    expect(board.button("Queue")).to_be_visible()
    send(world.play("later", call(bash(gate("later"))), say("Never")), "Queue")
    send("do not commit", "Steer")
    a.sees("Queued: do not commit")
    a.open("tool")
    expect(board.page.locator(".turn").first.locator(".prompt", has_text="do not commit")).to_contain_text("during")
    a.enters("later")
    send("this instead", "Interrupt and send")
    until(lambda: [turn["outcome"] for turn in a.turns()] == ["finished", "interrupted", "finished"], a.report)
    prompts = [[prompt["text"] for prompt in turn["prompts"]] for turn in a.turns()]
    assert prompts == [["play:p", "do not commit"], ["play:later"], ["this instead"]]


@pytest.mark.usefixtures("node_packages")
def test_files_come_by_paste_drop_picker_and_camera_and_are_sent_once(world, visit):
    a, board = stand_in(world), visit(**PHONE)
    page = board.open("sessions/a")
    page.get_by_label("Message a").evaluate(HAND_OVER, ["paste", "pasted.txt"])
    page.get_by_role("region", name="Conversation").evaluate(HAND_OVER, ["drop", "<b>dropped.txt"])
    pick(board, board.button("Attach files"), "picked.txt", b"by picker")
    pick(board, board.button("Take a photo"), "photo.txt", b"by camera")
    pick(board, board.button("Attach files"), "empty.txt", b"")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    board.button("Send").tap()
    board.shows("Nothing was sent")
    assert (board.violations(), board.overflows()) == ([], [])
    board.button("Remove empty.txt").tap()

    board.open("")
    board.row("a").tap()
    send_twice(board, "/a/messages", "Send", lambda: board.shows("roost did not answer"))
    expect(page.get_by_label("Attached files")).to_have_count(0)
    assert received(a) == ["by paste", "by drop", "by picker", "by camera"]
    assert len(a.client.outbox("a", all=True)) == 1


def test_a_new_session_takes_a_model_and_a_file(world, board):
    world.give_login_shell()
    board.button("New session").click()
    page = board.page
    page.get_by_label("Folder", exact=True).fill(str(world.folder("work/a")))
    page.get_by_label("Model").fill("small")
    expect(page.get_by_label("Model")).to_have_attribute("autocorrect", "off")
    page.get_by_label("Trust this folder").check()
    page.get_by_text("More options").click()
    page.get_by_label("Profile").fill("stand-in")
    page.get_by_role("dialog").evaluate(HAND_OVER, ["drop", "notes.txt"])
    board.button("Start").click()
    expect(page.get_by_label("Message a")).to_be_visible()
    a = Agent(world, "a")
    assert received(a) == ["by drop"]
    assert "small" in " ".join(psutil.Process(a["pid"]).cmdline())
