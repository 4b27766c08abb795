"""What an agent is doing, in its row and in its conversation."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.model_steps import THINKING, bash, call, gate, say
from web.browsing import PHONE, stand_in

TRICK = "<img src=x onerror=alert(1)>\u202e"
SHOWN_TRICK = "<img src=x onerror=alert(1)>\\u202e"


def record(agent, *entries):
    """Adds to the stand-in's transcript what Claude Code would write for tools that the stand-in does not have."""
    (path,) = agent.world.home.glob(f".claude/projects/*/{agent['conversation']}.jsonl")
    with path.open("a") as transcript:
        transcript.writelines(json.dumps(entry) + "\n" for entry in entries)


def used(id, name, input, outcome=None):
    use = {"type": "tool_use", "id": id, "name": name, "input": input}
    result = {"type": "tool_result", "tool_use_id": id, "content": "done"}
    return [
        {"type": "assistant", "uuid": f"{id}-use", "message": {"id": id, "model": "big-one", "content": [use]}},
        {"type": "user", "uuid": f"{id}-result", "message": {"content": [result]}, "toolUseResult": outcome},
    ]


def reads(numbers):
    return [
        entry for number in numbers for entry in used(f"read-{number}", "Read", {"file_path": f"/file-{number}.py"})
    ]


@pytest.mark.usefixtures("node_packages")
def test_steps_appear_as_they_happen_and_unfold_to_their_contents(world, visit):
    a, board = stand_in(world, "a", "--allowedTools", f"Bash({gate('tool')})"), visit(**PHONE)
    failing = call(bash(f"seq 2000; echo '{TRICK}'; false")) | {"say": "This **drops** the users table"}
    a.send(world.play("p", failing, call(bash("touch no")), call(bash(gate("tool"))), say("All done")))
    world.client.answer(a.ask()["id"], "allow")
    page = board.open("sessions/a")
    expect(page.locator(".ask")).to_contain_text("touch no")
    world.client.answer(a.ask()["id"], "deny", message="not that one")
    a.enters("tool")
    todo = [("Read", "completed"), (TRICK, "in_progress"), ("Test", "pending")]
    record(
        a,
        *used("edit", "Edit", {"file_path": "/app.py", "old_string": "x = 1", "new_string": "x = 2"}),
        *used("todo", "TodoWrite", {}, {"newTodos": [{"content": text, "status": status} for text, status in todo]}),
    )
    expect(page.locator(".steps .prose strong")).to_have_text("drops")
    expect(page.locator(".progress summary")).to_have_text(re.compile(r"Bash touch tool.entered.* \d+s 1 of 3"))
    page.locator(".progress summary").tap()
    expect(page.locator(".progress li")).to_have_text(["completed: Read", f"in progress: {SHOWN_TRICK}", "to do: Test"])

    def unfolded(name):
        page.get_by_role("button", name=re.compile(name)).tap()
        return page.locator(".step", has=page.get_by_role("button", name=re.compile(name)))

    expect(unfolded("^Bash seq.* error")).to_contain_text(re.compile(r"shortened.*2000\n<img.*\\u202e$", re.DOTALL))
    expect(unfolded("^Asked.*touch no").locator(".plain")).to_have_text("denied: not that one")
    expect(unfolded("^Edit").locator(".removed, .added")).to_have_text(["-x = 1", "+x = 2"])
    assert (board.violations(), board.overflows()) == ([], [])
    expect(page.locator("main img")).to_have_count(0)

    board.open("")
    expect(board.row("a")).to_contain_text(re.compile(r"play:p.*Bash touch tool.entered.* \d+s.*1 of 3"))
    expect(board.row("a").locator(".model")).to_have_text("big-one")
    assert board.overflows() == []
    board.row("a").tap()
    a.open("tool")
    expect(page.locator(".turn > .prose")).to_have_text("All done")
    expect(page.locator(".steps .prose")).to_have_text(["This drops the users table"])


def test_a_long_turn_is_read_from_its_end_and_the_readers_place_is_kept(world, board):
    a = stand_in(world)
    a.send(world.play("p", THINKING))
    a.becomes("working")
    record(a, *reads(range(500)))
    page = board.open("sessions/a")
    step = lambda number: page.get_by_role("button", name=f"/file-{number}.py")  # noqa: E731
    expect(step(499)).to_be_in_viewport()
    page.reload()
    expect(page.locator(".step")).to_have_count(30)
    record(a, *reads(range(500, 510)))
    expect(step(509)).to_be_in_viewport()

    board.button("Show earlier steps").click()
    expect(page.locator(".step .mono")).to_have_text([f"/file-{number}.py" for number in range(270, 510)])
    expect(step(470)).to_be_in_viewport()
    record(a, *reads(range(510, 520)))
    expect(board.button("520 steps")).to_be_attached()
    expect(page.locator(".step")).to_have_count(250)
    expect(step(470)).to_be_in_viewport()
