"""When a message is typed, and what its sender is told."""

import os
import signal
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.plays import PROMPT, REFUSAL, THINKING, ask_user, bash, call, gate, hook, question, say
from support.world import throughout, until


def held(a, reason):
    until(lambda: (a["hold"] or {}).get("reason") == reason, a.report)


def test_a_receipt_comes_at_once_and_each_wait_prints_its_own_answer(w):
    a = w.claude(allow="Bash")
    receipt = w.json("send", "a", w.play("p", call(bash(gate("tool"))), say("First")))
    assert receipt["delivery"] in ("queued", "submitted")
    second = w.spawn("send", "a", w.play("q", say("Second")), "--wait")
    a.enters("tool")
    held(a, "working")
    assert "1 queued: working, for" in w.roost("ls").stdout
    assert "1 queued: working, for" in w.roost("show", "a").stdout
    a.open("tool")
    assert (second.communicate()[0], second.returncode) == ("Second\n", 0)
    first = w.json("wait", "--message", receipt["id"])
    assert (first["outcome"], first["answer"], first["state"]) == ("finished", "First", "idle")


def test_a_key_makes_a_retry_the_same_message(w):
    a = w.claude()
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: a.send("once", key="k")["id"], range(5)))) == 1
    w.hears("once")
    w.kill_daemon()
    assert w.json("send", "a", "once", "--key", "k", "--wait")["outcome"] == "finished"
    assert w.refusal("send", "a", "twice", "--key", "k")["code"] == "key_reused"
    assert len(w.json("outbox", "a", "--all")) == 1


def test_exit_statuses_tell_how_the_turn_ended(w):
    a = w.claude()
    blocked = w.json("send", "a", w.play("p", call(bash("touch made")), say("Done")), "--wait", status=3)
    assert (blocked["outcome"], blocked["state"]) == (None, "needs_input")
    w.client.answer(a.ask()["id"], "allow")
    assert w.roost("wait", "--message", blocked["id"]).stdout == "Done\n"
    assert w.json("send", "a", w.play("q", REFUSAL), "--wait", status=4)["outcome"] == "failed"
    late = w.json("send", "a", w.play("r", THINKING), "--wait", "--timeout", "0.2", status=124)
    w.hears("play:r")
    w.roost("interrupt", "a")
    assert w.json("wait", "--message", late["id"], status=4)["outcome"] == "interrupted"
    doomed, behind = a.send(w.play("s", THINKING)), a.send("never")
    w.hears("play:s")
    os.kill(a["pid"], signal.SIGKILL)
    assert w.json("wait", "--message", doomed["id"], status=5)["delivery"] == "finished"
    assert w.json("wait", "--message", behind["id"], status=5)["hold"]["reason"] == "exited"


def test_settled_waits_out_the_background_work(w):
    a = w.claude(allow="Bash")
    play = w.play("p", call(bash(gate("build"), run_in_background=True)), say("Started"), say("Passed"))
    waiter = w.spawn("send", "a", play, "--settled")
    a.stays("background")
    assert waiter.poll() is None
    a.open("build")
    assert waiter.communicate()[0] == "Passed\n"


@pytest.mark.parametrize(
    "asking", [bash("touch made"), ask_user(question("Which?", "Red", "Blue"))], ids=["permission", "question"]
)
def test_a_message_answers_no_prompt(w, asking):
    a = w.claude()
    a.send(w.play("p", call(asking), say("Done")))
    ask = a.ask()
    message = a.send("1")
    held(a, "needs_input")
    a.stays("needs_input", asks=[ask["id"]])
    w.client.answer(ask["id"], "deny")
    assert w.client.wait_message(message["id"])["outcome"] == "finished"
    assert not (a.folder / "made").exists()


@pytest.mark.parametrize(
    ("opening", "reason", "closing"),
    [(["C-o"], "overlay", "C-o"), (["/model"], "needs_input", "Escape"), (["!"], "draft", "BSpace")],
    ids=["overlay", "menu", "shell mode"],
)
def test_a_message_waits_for_the_composer(w, opening, reason, closing):
    a = w.claude()
    a.type(*opening) if reason == "needs_input" else a.keys(*opening)
    until(lambda: not a["accepts_input"])
    message = a.send("touch escaped")
    held(a, reason)
    throughout(lambda: not w.requests(), "nothing is sent")
    a.keys(closing)
    assert w.client.wait_message(message["id"])["outcome"] == "finished"
    assert w.heard().strip().endswith("touch escaped")


def resize_window(a, rows):
    a.tmux("resize-window", "-t", a.pane, "-y", str(rows))


def tell_the_agent_alone(a, rows):
    """As it is while tmux holds back the second of two quick changes of size."""
    terminal = a.tmux("display", "-p", "-t", a.pane, "#{pane_tty}").strip()
    with open(os.open(terminal, os.O_RDONLY | os.O_NOCTTY)) as device:
        termios.tcsetwinsize(device, (rows, termios.tcgetwinsize(device)[1]))


@pytest.mark.parametrize("resize", [resize_window, tell_the_agent_alone])
def test_a_message_waits_for_a_window_in_which_it_stays_text(w, resize):
    a = w.claude()
    resize(a, 9)
    until(lambda: not a["accepts_input"], a.report)
    message = a.send("one\ntwo")
    held(a, "small_window")
    resize(a, 30)
    w.client.wait_message(message["id"])
    assert w.heard().strip() == "one\ntwo"


@pytest.mark.parametrize("vim", [False, True], ids=["plain", "vim"])
@pytest.mark.parametrize("lines", [1, 5, 60])
def test_a_prompt_that_an_interrupt_put_back_is_no_draft(w, lines, vim):
    w.claude_config(editorMode="vim" if vim else "normal")
    a = w.claude()
    a.send(w.play("p", THINKING) + "\nleft over" * (lines - 1))
    w.hears("play:p")
    w.client.interrupt("a")
    a.answer_to("alone")
    assert a.turns()[-1]["prompt"].strip() == "alone"


def test_clearing_a_long_prompt_after_a_persons_ctrl_c_does_not_quit(w):
    a = w.claude()
    a.send(w.play("p", THINKING) + "\nleft over" * 60)
    w.hears("play:p")
    a.keys("C-c")
    a.becomes("idle", "interrupted")
    a.answer_to("alone")
    assert a.turns()[-1]["prompt"].strip() == "alone"


@pytest.mark.parametrize(
    "block", ["echo not today >&2; exit 2", """echo '{"continue":false,"stopReason":"not today"}'"""]
)
def test_a_prompt_that_the_users_hook_blocks_fails_and_is_cleared(w, block):
    a = w.claude(settings=hook("UserPromptSubmit", f"! grep -q forbidden || {{ {block}; }}"))
    blocked = w.json("send", "a", "something forbidden", "--wait", status=4)
    assert (blocked["outcome"], "not today" in blocked["answer"]) == ("failed", True)
    a.answer_to("something else")
    assert a.turns()[-1]["prompt"].strip() == "something else"


@pytest.mark.parametrize("correction", [None, "typed", "sent"])
def test_an_interrupt_holds_what_was_queued(w, correction):
    a = w.claude(allow="Bash")
    a.send(w.play("p", call(bash(gate("tool")))))
    queued = a.send(w.play("q", say("Released")))
    a.enters("tool")
    a.keys("Escape")
    a.stays("idle", "interrupted", queued=1, move="you")
    assert w.json("outbox", "a")[0]["hold"]["reason"] == "interrupted"
    if correction:
        (a.type if correction == "typed" else a.send)(w.play("r", say("Mine")))
        a.stays("idle", last_answer="Mine", held=1)
    w.roost("outbox", "a", "--resume")
    assert w.client.wait_message(queued["id"])["answer"] == "Released"
    assert [turn["answer"] for turn in a.turns()[1:-1]] == (["Mine"] if correction else [])


def test_an_interrupt_between_two_turns_still_holds_the_queue(w):
    a = w.claude()
    a.draft("half")
    a.send("held")
    assert "is held" in w.refusal("wait", "a", "--timeout", "0.1", status=124)["hint"]
    w.roost("interrupt", "a")
    a.keys("C-u")
    a.stays("idle", accepts_input=True, queued=1)
    assert "1 held prompt" in w.roost("wait", "a", status=3).stderr


def test_only_what_has_not_been_typed_can_be_cancelled(w):
    a = w.claude(allow="Bash")
    typed, dropped, kept = (a.send(text) for text in (w.play("p", call(bash(gate("tool")))), "dropped", "kept"))
    a.enters("tool")
    assert [m["text"] for m in w.json("outbox", "a")] == ["play:p", "dropped", "kept"]
    assert w.refusal("outbox", "a", "--cancel", typed["id"])["code"] == "too_late"
    assert w.json("outbox", "a", "--cancel", dropped["id"])[0]["delivery"] == "cancelled"
    a.open("tool")
    w.client.wait_message(kept["id"])
    assert "dropped" not in w.heard()


def test_what_cannot_be_proved_is_uncertain_and_is_not_typed_again(bare):
    composer = "printf '──────\\n❯\\302\\240\\n──────\\n'"
    bare.script("claude", f"stty raw -echo opost; {composer}; exec cat >typed")
    bare.roost("new", "--name", "deaf")
    message = bare.json("send", "deaf", "anyone there", "--wait", status=1)
    assert (message["delivery"], "❯" in message["screen"]) == ("uncertain", True)
    bare.kill_daemon()
    assert [m["delivery"] for m in bare.json("outbox", "deaf")] == ["uncertain"]
    throughout(lambda: (bare.root / "typed").read_bytes().count(b"\r") == 1, "Enter is pressed once")


def test_a_command_is_sent_on_purpose(w):
    a = w.claude()
    a.answer_to("hello")
    before = a["conversation"]
    w.roost("send", "a", "--command", "/clear", "--wait")
    assert a["conversation"] != before
    assert "Unknown command" in w.json("send", "a", "--command", "/nonesuch", "--wait", status=4)["answer"]
    assert w.refusal("send", "a", "--command", "clear")["code"] == "bad_command"


def test_bad_messages_are_refused_before_anything_is_typed(w):
    a = w.claude()
    for stdin, code in [
        (b"", "empty_message"),
        (b" \r\n\t\xe2\x80\x8b", "empty_message"),
        (b"caf\xe9", "bad_text"),
        (b"x" * (2**20 + 1), "message_too_large"),
    ]:
        assert w.refusal("send", "a", "-", stdin=stdin)["code"] == code
    assert w.refusal("send", "aa", "hello")["hint"] == "Did you mean a?"
    assert w.json("outbox", "a", "--all") == []
    w.client.stop("a")
    assert w.refusal("send", "a", "touch escaped", status=5)["code"] == "session_exited"
    assert (w.requests(), list(a.folder.iterdir())) == ([], [])


def test_the_log_has_each_turns_origin_and_tokens(w):
    a = w.claude()
    a.answer_to("sent")
    for count, text in enumerate(["typed", "what is a <task-notification>?"], 2):
        a.type(text)
        until(lambda: a["usage"]["turns"] == count)  # noqa: B023
    assert a.answer_to("<task-notification>quoted") == "ok"
    until(lambda: a["usage"]["input_tokens"] == 400, a.report)
    turns = w.json("log", "a")
    assert [turn["origin"] for turn in turns] == ["message", "typed", "typed", "message"]
    assert {(t["outcome"], t["input_tokens"], t["output_tokens"], t["duration"] > 0) for t in turns} == {
        ("finished", 100, 10, True)
    }
    assert "4 turns, 400 tokens in, 40 out; context 110 of" in w.roost("show", "a").stdout


def test_run_prints_the_settled_answer_and_leaves_nothing(w):
    w.script("job", f"""until grep -q '"step": 1' {w.root}/model.jsonl; do sleep 0.05; done""")
    play = w.play("p", call(bash("job", run_in_background=True)), say("Started"), say("Passed"))
    allowing = ["--", "--permission-mode", "manual", "--allowedTools", "Bash"]
    assert w.roost("run", str(w.folder("new")), play, "--trust", *allowing).stdout == "Passed\n"
    assert w.json("ls") == []


def test_run_keeps_a_session_that_needs_input(w):
    play = w.play("p", call(bash("touch made")))
    w.roost("run", str(w.folder("work/a")), play, "--", "--permission-mode", "manual", status=3)
    assert PROMPT in until(lambda: PROMPT in (screen := w.client.read("a", screen=True)) and screen)
