"""Prompts that an interrupt, a failure or a crash holds, from the command line."""

import os
import shlex
import signal
from pathlib import Path

from roost.agents.claude.demo import STAND_IN
from support.plays import THINKING, say
from support.projects import GIT_ENV, new_checkout
from support.world import Agent, until


def busy_with_a_queue(w, *texts):
    a = w.claude()
    a.answer_to("hello")
    a.send(w.play("p", THINKING))
    w.hears("play:p")
    return a, [a.send(text)["id"] for text in texts]


def test_held_prompts_end_waits_and_go_only_when_released(stand_in):
    w = stand_in
    a, (old, older) = busy_with_a_queue(w, "use sqlite", "add an index")
    waiting = w.spawn("wait", "--message", old)
    w.roost("interrupt", "a")
    assert (waiting.wait(), f"--resume {old}" in waiting.stderr.read()) == (3, True)
    sent = w.roost("send", "a", w.play("q", say("Postgres it is")), "--wait")
    assert (sent.stdout, "a has 2 held prompts" in sent.stderr) == ("Postgres it is\n", True)
    for until_ in ((), ("--until", "idle")):
        assert "--resume" in w.roost("wait", "a", *until_, status=3).stderr
    assert (a["held"], a["move"]) == (2, "you")

    w.roost("outbox", "a", "--resume", older)
    w.roost("wait", "--message", older)
    assert ("add an index" in w.heard(), "use sqlite" in w.heard()) == (True, False)
    w.roost("outbox", "--resume", "a")
    w.roost("wait", "a")
    assert "use sqlite" in w.heard()


def test_a_crash_keeps_the_queue_and_a_resume_says_what_waits(w):
    a, (id,) = busy_with_a_queue(w, "then the heron")
    os.kill(a["pid"], signal.SIGKILL)
    a.becomes("exited", move="you", held=1)
    assert "is held" in w.roost("wait", "--message", id, status=5).stderr
    said = w.roost("resume", "a").stderr
    assert (f"{id}  then the heron" in said, "--resume" in said, a["held"]) == (True, True, 1)
    w.roost("outbox", "a", "--resume")
    w.roost("wait", "--message", id)
    assert w.heard().count("then the heron") == 1


def test_stop_lists_what_it_cancelled_and_a_retry_sends_one_copy(w):
    _, (id,) = busy_with_a_queue(w, "then the heron")
    assert w.refusal("outbox", "a", "--retry", id)["code"] == "not_retryable"
    assert f"{id}  then the heron" in w.roost("stop", "a").stderr
    assert w.json("stop", "a")["cancelled"] == []
    w.roost("resume", "a")
    [copy], [again] = (w.json("outbox", "a", "--retry", id) for _ in range(2))
    assert copy["id"] == again["id"] == w.client.message(id)["retried_as"]
    w.roost("wait", "a")
    assert w.heard().count("then the heron") == 1


def test_rm_of_a_crashed_session_prints_what_was_never_sent(stand_in):
    a, _ = busy_with_a_queue(stand_in, "first line\nsecond line")
    os.kill(a["pid"], signal.SIGKILL)
    a.becomes("exited")
    assert "never sent:\n    first line\n    second line" in stand_in.roost("rm", "a").stderr


def test_a_first_prompt_outlives_a_daemon_that_dies_during_the_launch(bare):
    w, folder = bare, bare.folder("work/a")
    w.script("claude", f'touch began; until [ -e go ]; do sleep 0.05; done; exec {shlex.join(STAND_IN)} "$@"')
    new = w.spawn("new", str(folder), "--prompt", "the heron")
    until((folder / "began").exists)
    w.kill_daemon()
    assert new.wait() == 1
    (folder / "go").touch()
    Agent(w, "a").becomes("idle", "finished")
    assert w.heard().count("the heron") == 1


def test_a_refused_rm_keeps_what_is_held(stand_in):
    w = stand_in
    w.env |= GIT_ENV
    a = w.claude(folder=new_checkout(w.root / "work/repo").path, options=["--worktree", "--trust"])
    a.send(w.play("p", THINKING))
    a.becomes("working")
    a.send("then the heron")
    (a.folder / "unsaved").touch()
    os.kill(a["pid"], signal.SIGKILL)
    a.becomes("exited")
    assert (w.refusal("rm", "a")["code"], a["held"]) == ("work_would_be_lost", 1)
    assert "then the heron" in w.roost("rm", "a", "--force").stderr


def test_a_crashed_session_that_was_stopped_is_nobodys_move_and_is_not_resumed_with_all(stand_in):
    a, _ = busy_with_a_queue(stand_in, "then the heron")
    os.kill(a["pid"], signal.SIGKILL)
    a.becomes("exited")
    assert [message["text"] for message in stand_in.json("stop", "a")["cancelled"]] == ["then the heron"]
    assert (a["move"], stand_in.json("resume", "--all")) == ("nobody", [])


def test_run_keeps_a_session_that_has_a_held_prompt(stand_in):
    w, folder = stand_in, stand_in.folder("work/a")
    refusal = {"status": 401, "error": "authentication_error", "say": "No", "after": str(folder / "go")}
    run = w.spawn("run", str(folder), w.play("p", refusal))
    w.hears("play:p")
    w.roost("send", "a", "then the heron")
    (folder / "go").touch()
    assert (run.wait(), "a has 1 held prompt" in run.stderr.read(), Agent(w, "a")["held"]) == (4, True, 1)


def test_nothing_is_acknowledged_into_a_database_that_has_been_emptied(stand_in):
    w = stand_in
    busy_with_a_queue(w)
    until(Path(f"{w.paths.database}.backup").exists)
    with w.frozen(w.daemon_pid()):
        os.truncate(w.paths.database, 0)
    sent = w.json("send", "a", "then the heron", status=None)
    w.client.daemon_stop()
    assert "error" in sent or w.client.message(sent["id"])["text"] == "then the heron"
