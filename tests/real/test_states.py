"""The cases in which hooks alone, or the status file alone, would give the wrong state."""

import os
import signal

import psutil
import pytest

from support.plays import PROMPT, REFUSAL, THINKING, ask_user, bash, call, gate, hook, question, say
from support.world import is_running, until


def test_escape_during_a_tool_ends_the_turn(w):
    a = w.claude(allow="Bash")
    a.type(w.play("p", call(bash(gate("tool")))))
    a.enters("tool")
    a.stays("working", move="agent")
    a.keys("Escape")
    a.stays("idle", "interrupted", move="nobody")


def test_a_permission_granted_in_the_terminal_is_over_before_its_tool(w):
    a = w.claude()
    a.type(w.play("p", call(bash(gate("tool"))), say("Done")))
    a.becomes("needs_input", "permission", move="you", accepts_input=False)
    a.press_until("Enter", gone=PROMPT)
    a.enters("tool")
    a.stays("working")
    a.open("tool")
    a.becomes("idle", "finished", last_answer="Done")
    assert a.history() == ["starting", "idle", "working", "needs_input", "working", "idle"]


def test_a_refused_permission_is_not_a_success(w):
    a = w.claude()
    a.type(w.play("p", call(bash("touch never"))))
    a.press_until("Escape", gone=PROMPT)
    a.stays("idle", "interrupted")
    assert not (a.folder / "never").exists()


def test_a_question_needs_input_until_it_is_answered(w):
    a = w.claude()
    a.type(w.play("p", call(ask_user(question("Which one?", "Red", "Blue"))), say("Done")))
    a.stays("needs_input", "question")
    a.press_until("Enter", gone="Use Blue")
    a.becomes("idle", "finished")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (REFUSAL, "error"),
        ({"status": 529, "error": "overloaded_error"}, "server"),
        ({"status": 429, "error": "rate_limit_error"}, "rate_limit"),
        ({"status": 401, "error": "authentication_error"}, "auth"),
    ],
)
def test_an_api_failure_lasts_until_the_next_turn(w, step, reason):
    w.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    a = w.claude()
    a.type(w.play("p", step))
    a.stays("failed", reason, move="you", accepts_input=True)
    assert a.answer_to(w.play("q", say("Back"))) == "Back"
    assert a.history() == ["starting", "idle", "working", "failed", "working", "idle"]


def test_retries_are_shown(w):
    a = w.claude()
    a.type(w.play("p", {"status": 429, "error": "rate_limit_error"}))
    a.becomes("working", "retrying")
    w.play("p", say("Through"))
    a.becomes("idle", "finished", last_answer="Through")


def test_a_stopped_process_is_unknown_until_it_goes_on(w):
    a = w.claude()
    a.type(w.play("p", THINKING))
    a.becomes("working")
    with w.frozen(a["pid"]):
        a.stays("unknown", "suspended", move="you", accepts_input=False)
    a.becomes("working")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, 137), (signal.SIGTERM, 143)])
def test_a_signalled_agent_has_crashed_whatever_its_status_file_says(w, number, status):
    a = w.claude()
    a.type(w.play("p", THINKING))
    a.becomes("working")
    os.kill(a["pid"], number)
    a.stays("exited", "crashed", move="you", pid=None)
    assert a["exit"]["status"] == status


def test_quitting_and_stopping_are_nobodys_move(w):
    a, b = w.claude("a"), w.claude("b")
    a.type("/exit")
    a.becomes("exited", "quit", move="nobody")
    assert w.json("stop", "b")["reason"] == "stopped"
    assert b["move"] == "nobody"


@pytest.mark.parametrize(("key", "leaving"), [("C-o", "C-o"), ("C-r", "C-c")])
def test_an_overlay_keeps_the_state_and_takes_no_input(w, key, leaving):
    a = w.claude()
    a.answer_to("hello")
    a.keys(key)
    a.stays("idle", "finished", accepts_input=False)
    a.keys(leaving)
    a.becomes("idle", "finished", accepts_input=True)


def test_a_draft_and_a_restored_prompt_keep_the_state_and_take_no_input(w):
    a = w.claude()
    a.draft(w.play("p", THINKING))
    a.stays("idle", "new", accepts_input=False)
    a.keys("Enter")
    w.hears("play:p")
    a.keys("Escape")
    a.stays("idle", "interrupted", accepts_input=False)
    a.keys("C-u")
    a.becomes("idle", "interrupted", accepts_input=True)


@pytest.mark.parametrize("is_fullscreen", ["0", "1"])
def test_ctrl_z_is_unknown_until_attaching_brings_it_back(w, is_fullscreen):
    w.env["CLAUDE_CODE_NO_FLICKER"] = is_fullscreen
    a = w.claude()
    a.keys("C-z")
    a.stays("unknown", "suspended", accepts_input=False)
    w.terminal("attach", "a").sees("Ctrl-Q")
    a.becomes("idle", accepts_input=True)


def test_a_prompt_queued_in_the_terminal_follows_with_no_idle_between(w):
    a = w.claude(allow="Bash")
    a.type(w.play("p", a.once_open("model", say("First"))))
    w.hears("play:p")
    a.type(w.play("q", say("Second", wait=0.5)))
    a.records('"operation":"enqueue"')
    a.open("model")
    a.becomes("idle", "finished", last_answer="Second")
    assert a.history() == ["starting", "idle", "working", "idle"]
    assert [(t["prompt"].strip(), t["answer"]) for t in a.turns()] == [("play:p", "First"), ("play:q", "Second")]


def test_a_menu_needs_input(w):
    a = w.claude()
    a.type("/model")
    a.stays("needs_input", "dialog", accepts_input=False)
    a.keys("Escape")
    a.becomes("idle", "new", accepts_input=True, asks=[])


def test_a_menu_opened_in_a_turn_is_seen_when_the_turn_ends(w):
    a = w.claude(allow="Bash")
    a.type(w.play("p", call(bash(gate("tool"))), say("Done")))
    a.enters("tool")
    a.type("/status")
    a.sees("esc to close")
    a.open("tool")
    a.becomes("needs_input", "dialog", last_answer="Done")
    a.keys("Escape")
    a.becomes("idle", "finished")


def test_a_nested_agent_does_not_speak_for_the_launch(w):
    a = w.claude(allow="Bash")
    inner = w.play("inner", say("From inside"))
    (a.folder / "prompt").write_text(inner)
    nested = 'claude -p --plugin-dir "$ROOST_HOME"/launches/*/plugin <prompt >inner.txt'
    a.type(w.play("p", call(bash(f"{nested}; {gate('tool')}")), say("From outside")))
    a.enters("tool")
    assert (a.folder / "inner.txt").read_text() == "From inside\n"
    a.stays("working", last_answer=None)
    a.open("tool")
    a.becomes("idle", "finished", last_answer="From outside")
    assert len(a.turns()) == 1
    assert len({line.get("pid") for line in w.client.trace("a") if line["src"] == "hook"}) == 2


def test_a_stop_that_the_users_hook_blocks_is_not_the_end(w):
    block = """[ -e blocked ] || { touch blocked; echo '{"decision": "block", "reason": "go on"}'; }"""
    a = w.claude(allow="Bash", settings=hook("Stop", block))
    message = a.send(w.play("p", say("Too early"), call(bash(gate("tool"))), say("Really done")))
    a.enters("tool")
    a.stays("working")
    a.open("tool")
    assert w.client.wait_message(message["id"])["answer"] == "Really done"
    assert a.history() == ["starting", "idle", "working", "idle"]


def test_a_prompt_that_the_users_hook_blocks_does_not_work_for_ever(w):
    a = w.claude(settings=hook("UserPromptSubmit", "echo not today >&2; exit 2"))
    a.type("hello")
    a.sees("not today")
    a.stays("idle", "blocked")


def test_a_shell_command_works_with_no_prompt_hook(w):
    a = w.claude()
    a.type(f"!{gate('shell')}")
    a.enters("shell")
    a.stays("working")
    a.open("shell")
    a.becomes("idle", "finished")


def test_states_are_right_with_hooks_turned_off(w):
    a = w.claude(settings={"disableAllHooks": True})
    a.send(w.play("p", call(bash(gate("tool"))), say("Done")))
    a.becomes("needs_input", "permission")
    a.press_until("Enter", gone=PROMPT)
    a.becomes("working")
    a.open("tool")
    a.becomes("idle", "finished", last_answer="Done")
    assert "no hook has arrived" in w.roost("explain", "a").stdout
    w.keep_only("claude")
    assert [check["name"] for check in w.json("doctor", status=1) if not check["ok"]] == ["hooks"]


def test_states_are_right_with_no_status_file(w):
    (w.home / ".claude").mkdir(exist_ok=True)
    (w.home / ".claude" / "sessions").write_text("not a folder")
    a = w.claude()
    a.send(w.play("p", call(bash(gate("tool"))), say("Done")))
    a.becomes("needs_input", "permission")
    a.press_until("Enter", gone=PROMPT)
    a.becomes("working", asks=[])
    a.open("tool")
    a.stays("idle", "finished", last_answer="Done")
    assert "status file is missing" in w.roost("explain", "a").stdout


def test_clear_changes_the_conversation_and_compact_is_work(w):
    a = w.claude(settings=hook("PreCompact", gate("compact")))
    a.answer_to("hello")
    first = a["conversation"]
    a.type("/clear")
    until(lambda: a["conversation"] != first)
    a.loses("hello")
    a.stays("idle", accepts_input=True)
    assert a.answer_to(w.play("p", say("Fresh"))) == "Fresh"
    a.type("/compact")
    a.becomes("working", "compacting")
    a.open("compact")
    a.becomes("idle", "finished", last_answer="Fresh")
    assert len(a.turns()) == 2


def test_an_answer_that_quotes_a_dialog_changes_nothing(w):
    dialog = "Trust this folder?\n\n❯ 1. Yes, I trust this folder\n  2. No, exit"
    quoted = f"{dialog}\n\n{PROMPT}?\n✻ Working… (esc to interrupt)"
    a = w.claude(options=["--trust"])
    a.answer_to(w.play("p", say(quoted)))
    a.stays("idle", "finished", accepts_input=True, asks=[])
    assert len(w.requests()) == 1


def test_two_agents_in_one_folder_keep_their_own_states(w):
    a = w.claude("a")
    b = w.claude("b", folder=a.folder)
    a.type(w.play("p", THINKING))
    a.becomes("working")
    b.stays("idle", "new")


def test_a_second_config_folder_and_a_wrapper_script(w):
    config = w.folder("elsewhere")
    (w.home / ".claude.json").rename(config / ".claude.json")
    w.script("claude", f'export CLAUDE_CONFIG_DIR={config}; {(w.bin / "claude").resolve()} "$@"; exit $?')
    a = w.claude()
    assert a.answer_to(w.play("p", say("Done"))) == "Done"
    assert [word for word in w.client.explain("a")["sources"] if word["problem"]] == []
    assert w.json("stop", "a")["reason"] == "stopped"


def test_a_conversation_that_the_agents_view_moves_to_another_process_is_followed(w):
    a = w.claude()
    a.answer_to("hello")
    first = a["pid"]
    a.keys("Left")
    a.becomes("idle", accepts_input=False)
    until(lambda: a["pid"] != first, a.report)
    a.press_until("Escape", gone="moved to the background")
    a.repaint_until(lambda: a["accepts_input"])  # the other process, if only just started, can lose its first frame
    assert a.answer_to(w.play("p", say("Moved"))) == "Moved"
    moved = psutil.Process(a["pid"])
    w.client.stop("a")
    until(lambda: not is_running(moved), "the other process ends too")
