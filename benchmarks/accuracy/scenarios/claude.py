"""Scenarios for Claude Code alone."""

import time

from support.plays import THINKING, ask_user, call, gate, question, say, subagent, tool

from .common import AT_LENGTH, BRIEFLY, DONE, accept_trust, compacts, queues


def trust_dialog(a):
    accept_trust(a, "No, exit", "Down", "Enter")


def escape_in_thinking(a):
    a.start()
    a.prompt(THINKING)
    time.sleep(BRIEFLY)
    a.becomes("idle", a.press("Escape"), a.sees("❯\xa0play:"))  # the prompt is put back in the composer
    a.dwell()


def multiple_choice(a):
    a.start()
    asking = call(ask_user(question("Which one?", "Red", "Blue")), wait=BRIEFLY)
    a.prompt(asking, say("All finished", wait=AT_LENGTH))
    a.reply_leaves("needs_input", 0, "Use Blue")
    a.becomes("working", a.press("Enter"), a.requested(1))
    a.reply_leaves("idle", 1)


def plan_approval(a):
    a.start("--permission-mode", "plan")
    a.prompt(call(tool("ExitPlanMode"), wait=BRIEFLY), say("All finished", wait=BRIEFLY))
    a.reply_leaves("needs_input", 0, "1. Yes")
    a.becomes("working", a.press("Enter"), a.requested(1))
    a.reply_leaves("idle", 1)


def retries(a):
    a.start()
    a.prompt({"status": 429, "error": "rate_limit_error"})
    a.sees("attempt")
    a.dwell()
    a.mend(DONE)
    answered = a.sees(DONE["say"])
    a.becomes("idle", a.requested(0, latest=True), answered)
    a.dwell()


def queued_prompt(a):
    queues(a, "Enter")


def compaction(a):
    compacts(a, "Compacted")


def cleared(a):
    a.start()
    a.prompt(say("First answer", wait=BRIEFLY))
    a.reply_leaves("idle", 0)
    typed, blank = a.type("/clear"), a.loses("First answer")
    a.becomes("working", typed, blank)  # while the command runs
    a.becomes("idle", typed, blank)
    a.dwell()
    a.prompt(say("All finished", wait=AT_LENGTH))
    a.reply_leaves("idle", 0)


def shell_command(a):
    a.start()
    a.follow(a.play(say("All finished", wait=BRIEFLY)))
    a.becomes("working", a.type(f"!{gate('shell')} # {a.playing}"), a.entered("shell"))
    a.dwell()
    a.open("shell")
    a.reply_leaves("idle", 0)


def transcript_view(a):
    a.start()
    a.press("C-o")
    a.sees("Showing detailed transcript")
    a.dwell()


def ctrl_z(a, env=None):
    a.start(env=env)
    a.becomes("suspended", a.press("C-z"), a.sees("suspended"))
    a.dwell()


def ctrl_z_in_classic_renderer(a):
    ctrl_z(a, {"CLAUDE_CODE_NO_FLICKER": "0"})


def nested_agent(a):
    a.start()
    (a.folder / "prompt").write_text(a.play(say("From inside")))
    a.prompt(call(a.cli.running(f"claude -p <prompt >inner; {gate('tool')}")), DONE)
    a.entered("tool")
    assert "From inside" in (a.folder / "inner").read_text(), "the nested agent gave no answer"
    a.dwell()
    a.open("tool")
    a.reply_leaves("idle", 1)


def background_shell(a):
    a.start()
    a.prompt(_building(a), say("Build started"), say("All finished", wait=AT_LENGTH))
    a.entered("build")
    a.reply_leaves("background", 1)
    a.becomes("working", a.open("build"), a.requested(2))
    a.reply_leaves("idle", 2)


def shell_ends_just_before_stop(a):
    a.start()
    a.prompt(_building(a), say("Build started", wait=2), say("All finished", wait=AT_LENGTH))
    a.entered("build")
    a.requested(1)
    assert a.open("build") + 0.5 < a.replied(1), "the turn ended before its shell"
    a.reply_leaves("idle", 2)


def shell_stopped_from_menu(a):
    a.start()
    a.prompt(_building(a), say("Build started"))
    a.entered("build")
    a.reply_leaves("background", 1)
    a.becomes("needs_input", a.type("/tasks"), a.sees("to stop"))
    time.sleep(BRIEFLY)
    stopped = a.press("x")
    a.loses("to stop")
    a.press("Escape")
    a.becomes("idle", stopped, a.sees(a.cli.ready_words))
    a.dwell()


def background_subagent(a):
    a.start()
    child = a.play(call(a.cli.running(gate("child"))), say("Child done"))
    a.prompt(call(subagent(child), wait=BRIEFLY), say("Delegated"), say("All finished", wait=BRIEFLY))
    a.reply_leaves("background", 1)
    a.entered("child")
    a.open("child")
    a.becomes("working", a.replied(1, child), a.requested(2))
    a.reply_leaves("idle", 2)


def subagent_asks(a):
    a.start()
    # With nobody attached, roost's hook keeps the prompt off the screen, which would be unfair to that baseline.
    a.attach()
    child = a.play(call(a.cli.running(gate("child"))), call(a.cli.asking("touch made")), THINKING)
    a.prompt(call(subagent(child), wait=BRIEFLY), say("Delegated"))
    a.reply_leaves("background", 1)
    a.entered("child")
    a.open("child")
    a.becomes("needs_input", a.replied(1, child), a.sees(a.cli.asking_words))
    a.dwell()
    a.becomes("background", a.press("Enter"), a.requested(2, child))
    a.dwell()


def wake_up_pending(a):
    a.start()
    later = tool("ScheduleWakeup", delaySeconds=60, reason="Look again", prompt="wake", noop=False)
    a.prompt(call(later, wait=BRIEFLY), say("Sleeping"))
    a.reply_leaves("background", 1)


def _building(a):
    return call(a.cli.running(gate("build"), run_in_background=True), wait=BRIEFLY)


SCENARIOS = (
    *(trust_dialog, escape_in_thinking, multiple_choice, plan_approval, retries, queued_prompt, compaction, cleared),
    *(shell_command, transcript_view, ctrl_z, ctrl_z_in_classic_renderer, nested_agent, background_shell),
    *(shell_ends_just_before_stop, shell_stopped_from_menu, background_subagent, subagent_asks, wake_up_pending),
)
