"""Scenarios for Codex alone."""

import json
import time

from support.plays import THINKING, call, gate, say, tool

from .common import AT_LENGTH, BRIEFLY, DONE, accept_trust, compacts, interrupt, queues


def trust_dialog(a):
    accept_trust(a, "Trust this folder?", "Enter")


def escape_in_thinking(a):
    a.start()
    a.prompt(THINKING)
    time.sleep(BRIEFLY)
    interrupt(a)


def question_then_plan(a):
    a.start()
    a.type("/plan")
    a.sees("Plan mode")
    options = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}]
    questions = [{"id": "wall", "header": "Wall", "question": "Which colour?", "options": options}]
    asking = tool("request_user_input", questions=questions) | {"namespace": "message_user"}
    a.prompt(call(asking, wait=BRIEFLY), say("<proposed_plan>\nPaint it\n</proposed_plan>", wait=BRIEFLY))
    a.reply_leaves("needs_input", 0, "to submit answer")
    a.becomes("working", a.press("Enter"), a.requested(1))
    a.reply_leaves("needs_input", 1, "Implement this plan?")


def retries(a):
    a.start("-c", 'model_providers.scripted.base_url="http://127.0.0.1:0/v1"')
    a.becomes("working", a.type("hello"), a.sees("Reconnecting"))
    a.dwell()
    interrupt(a)


def queued_prompt(a):
    queues(a, "Tab")


def compaction(a):
    compacts(a, "ompacted")


def reviewer_approves(a):
    a.start("--approve-for-me")
    # The reviewer is shown the command, and so takes up the play that it names.
    review = a.play(say(json.dumps({"outcome": "allow"}), wait=AT_LENGTH))
    a.prompt(call(a.cli.asking(f"touch made # {review}"), wait=BRIEFLY), DONE)
    a.requested(0, review)
    a.reply_leaves("idle", 1)


def subagent_asks(a):
    """Codex's subagents never wake their parent, so it is idle while they work."""
    a.start()
    child = a.play(call(a.cli.running(gate("child"))), call(a.cli.asking("touch made")), THINKING)
    spawning = tool("spawn_agent", message=child) | {"namespace": "multi_agent_v1"}
    a.prompt(call(spawning, wait=BRIEFLY), say("Delegated"))
    a.reply_leaves("idle", 1)
    a.entered("child")
    a.open("child")
    a.becomes("needs_input", a.replied(1, child), a.sees(a.cli.asking_words))
    a.dwell()
    a.becomes("idle", a.press("y"), a.requested(2, child))
    a.dwell()


SCENARIOS = (
    *(trust_dialog, escape_in_thinking, question_then_plan, retries),
    *(queued_prompt, compaction, reviewer_approves, subagent_asks),
)
