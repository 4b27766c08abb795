"""What every agent must do, on its real CLI. An agent's declared capabilities are the only exemptions.

Some CLIs take longer to start than to check, so the checks of one capability share a session.
"""

import os
import signal
import time

import psutil
import pytest

from roost import RoostError, agents
from support import programs
from support.driver import drivers
from support.plays import THINKING, call, gate, say
from support.world import Agent, throughout, until

DRIVERS = drivers()


def able(capability=None, *, to=True):
    chosen = [d for d in DRIVERS if capability is None or (capability in agents.AGENTS[d.name].capabilities) == to]
    return pytest.mark.parametrize("driver", chosen, ids=lambda driver: driver.name)


@pytest.fixture
def installed(driver):
    if driver.name not in programs.installed():
        pytest.skip(f"{driver.name} is not installed: `make test` installs it when npm is there")


@pytest.fixture
def a(bare, driver, installed):
    return bare.start(driver)


def answer_of(driver, text):
    return text if "answers" in agents.AGENTS[driver.name].capabilities else None


def test_every_agent_has_a_driver():
    assert sorted(driver.name for driver in DRIVERS) == sorted(agents.AGENTS)


@able()
def test_starts_idle_and_follows_a_turn_typed_at_its_terminal(bare, driver, a):
    a.stays("idle", "new", accepts_input=True)
    a.draft(bare.play("p", call(driver.running(gate("tool"))), say("All finished")))
    throughout(lambda: a.is_("idle"), a.report, 0.5)  # some take an Enter straight after text for part of a paste
    a.keys("Enter")
    a.enters("tool")
    a.stays("working", accepts_input=False)
    a.open("tool")
    a.stays("idle", "finished", last_answer=answer_of(driver, "All finished"))
    assert a.history() == ["starting", "idle", "working", "idle"]
    assert [word for word in bare.client.explain("a")["sources"] if word["problem"]] == []


@able()
def test_a_prompt_on_the_command_line_has_no_idle_before_it(bare, driver, installed):
    a = bare.start(driver, prompt=bare.play("p", say("Done", wait=1)))
    a.becomes("idle", "finished", last_answer=answer_of(driver, "Done"))
    assert a.history() == ["starting", "working", "idle"]


@able("send")
def test_sending(bare, driver, a):
    each_message_gets_its_own_turn_and_answer(bare, driver, a)
    a_draft_is_neither_submitted_nor_lost(bare, a)
    text_stays_text(bare, a)


def each_message_gets_its_own_turn_and_answer(bare, driver, a):
    sent = [a.send(bare.play(f"p{n}", say(f"Answer {n}", wait=n % 2))) for n in range(3)]
    ended = [bare.client.wait_message(message["id"], timeout=90) for message in sent]
    assert [(m["outcome"], m["answer"]) for m in ended] == [
        ("finished", answer_of(driver, f"Answer {n}")) for n in range(3)
    ]
    assert [turn["origin"] for turn in a.turns()] == ["message"] * 3
    assert [bare.heard().count(f"play:p{n}") for n in range(3)] == [1, 1, 1]


def text_stays_text(bare, a):
    lines = "\n".join(f"line {n} " + "x" * 60 for n in range(40))
    for text in ["!touch escaped", "/quit", "exit", "--help", "see @", "ends in \\", "naïve 日本語 🙂", lines]:
        before = bare.heard().count(text)
        a.answer_to(text)
        assert bare.heard().count(text) > before, text
    assert not (a.folder / "escaped").exists()


def a_draft_is_neither_submitted_nor_lost(bare, a):
    a.draft("half a thought")
    message = a.send(bare.play("p", say("Arrived")))
    until(lambda: a["hold"] or bare.client.message(message["id"])["outcome"], a.report)
    throughout(lambda: "half a thought" in a.screen(), a.report)
    a.keys("C-u")
    assert bare.client.wait_message(message["id"], timeout=60)["outcome"] == "finished"
    assert "half a thought" not in bare.heard()


@able("asks")
def test_asking(bare, driver, a):
    an_ask_answered_in_the_terminal_is_retired_while_its_tool_runs(bare, driver, a)
    an_ask_and_its_turn_outlive_the_daemon(bare, driver, a)
    asks_are_allowed_and_denied_from_the_feed_and_never_by_a_message(bare, driver, a)


def asks_are_allowed_and_denied_from_the_feed_and_never_by_a_message(bare, driver, a):
    a.send(bare.play("p", call(driver.asking("touch made")), say("All finished")))
    ask = a.ask()
    assert (ask["kind"], "touch made" in ask["detail"]) == ("permission", True)
    a.sees(driver.prompt_words)
    behind = a.send(bare.play("q", say("Second")))
    a.stays("needs_input", "permission")
    assert not (a.folder / "made").exists()
    assert bare.client.answer(ask["id"], "allow")["ending"] == "answered"
    a.made("made")
    assert bare.client.wait_message(behind["id"], timeout=60)["outcome"] == "finished"

    a.send(bare.play("r", call(driver.asking("touch never")), say("All finished")))
    assert bare.client.answer(a.ask()["id"], "deny")["ending"] == "answered"
    a.stays("idle", asks=[])
    assert not (a.folder / "never").exists()


def an_ask_answered_in_the_terminal_is_retired_while_its_tool_runs(bare, driver, a):
    a.send(bare.play("keys", call(driver.asking(gate("tool"))), say("All finished")))
    ask = a.ask()
    a.press_until(driver.approving_key, gone=driver.prompt_words)
    a.enters("tool")
    a.becomes("working", asks=[])
    with pytest.raises(RoostError, match="answered in the terminal"):
        bare.client.answer(ask["id"], "deny")
    a.open("tool")
    a.becomes("idle", "finished")


def an_ask_and_its_turn_outlive_the_daemon(bare, driver, a):
    message = a.send(bare.play("away", call(driver.asking(gate("unseen"))), say("Finished unseen")))
    a.ask()
    bare.kill_daemon()
    a.becomes("needs_input", "permission")
    bare.client.answer(a.ask()["id"], "allow")
    a.enters("unseen")
    bare.kill_daemon()
    a.open("unseen")
    a.sees("Finished unseen")
    ended = bare.client.wait_message(message["id"], timeout=60)
    assert (ended["outcome"], ended["answer"]) == ("finished", answer_of(driver, "Finished unseen"))


@able("interrupt")
def test_an_interrupt_ends_the_turn_and_the_next_message_arrives_alone(bare, driver, a):
    message = a.send(bare.play("p", THINKING))
    bare.hears("play:p")
    a.becomes("working")
    bare.client.interrupt("a")
    assert bare.client.wait_message(message["id"], timeout=60)["outcome"] == "interrupted"
    a.becomes("idle", "interrupted")
    assert a.answer_to(bare.play("q", say("Arrived"))) == answer_of(driver, "Arrived")
    assert a.turns()[-1]["prompt"].strip() == "play:q"


@able("errors")
def test_an_api_error_fails_the_turn_until_the_next(bare, driver, a):
    assert a.send(bare.play("p", *driver.refusal), wait=True, timeout=90)["outcome"] == "failed"
    a.stays("failed")
    a.answer_to(bare.play("q", say("Recovered")))
    a.becomes("idle", "finished")


@able()
def test_a_killed_agent_has_crashed(bare, driver, a):
    message = a.send(bare.play("p", THINKING))
    bare.hears("play:p")
    wrapper = psutil.Process(int(a.tmux("display", "-p", "-t", a.pane, "#{pane_pid}")))
    family = wrapper.children(recursive=True)
    os.kill(wrapper.children()[0].pid, signal.SIGKILL)
    try:
        a.becomes("exited", "crashed")
        assert bare.client.wait_message(message["id"])["outcome"] == "exited"
        assert psutil.wait_procs(family, timeout=30)[1] == [] or all(
            p.status() == "zombie" for p in family if p.is_running()
        )
    finally:
        for process in family:
            if process.is_running():
                process.kill()


@able("resume")
def test_resume_brings_back_the_conversation(bare, driver, a):
    a.answer_to("remember the word heron")
    bare.client.stop("a")
    assert bare.client.resume("a")["state"] == "idle"
    Agent(bare, "a").answer_to("which word was it")
    assert ["heron" in bare.heard(), "which word" in bare.heard()] == [True, True]
    assert [turn["id"] for turn in a.turns()] == [1, 2]


@able("asks")
def test_what_happens_while_the_daemon_is_away_has_its_own_time(bare, driver, a):
    def away_until(probe):
        """Returns the latest time that it can have happened, and comes back well after that."""
        until(probe, a.screen)
        happened = time.time()
        throughout(lambda: True, "", 3)
        bare.client.daemon_start()
        return happened + 2

    a.send(
        bare.play("p", a.once_open("ask", call(driver.asking("touch made"))), a.once_open("end", say("All finished")))
    )
    a.becomes("working")
    bare.hears("play:p")
    bare.kill_daemon()
    a.open("ask")
    asked = away_until(lambda: driver.prompt_words in a.screen())
    ask = a.ask()
    assert max(ask["since"], a["since"]) < asked, a.report()
    bare.client.answer(ask["id"], "allow")
    a.made("made")
    bare.kill_daemon()
    a.open("end")
    ended = away_until(lambda: "All finished" in a.screen())
    a.becomes("idle")
    assert asked < a["since"] == pytest.approx(bare.client.events()[-1]["at"]), a.report()
    assert a["since"] < ended, a.report()
