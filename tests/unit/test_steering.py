"""Steers in the core: when one is typed, which turn takes it, and what becomes of one that none takes."""

import pytest

from roost.core import outbox
from roost.core import signals as s
from roost.core.text import fingerprint
from support.scripted_session import COMPOSER, Script, made, raised

BUSY = s.Screen("composer", busy=True)
DIALOG = s.Screen("dialog", dialog=s.Dialog("permission", "Bash"))


def working():
    return Script().post("first").deliver("first").hear(BUSY)


def steer(script, text, id=None):
    message = outbox.Message(
        id or text, fingerprint(text), len(text), "owner", script.now, mode="steer", is_urgent=True
    )
    return script.hear(change=lambda box: outbox.post(box, message))


def type_steer(script, text, id=None):
    assert script.next_action == (id or text)
    return script.hear(s.Typed(id or text, fingerprint(text), text=text, attempt="attempt", steers=True))


def queue_silently(script, text, id=None):
    """As in Codex, which reports a steer only when the model gets it."""
    return type_steer(steer(script, text, id), text, id).hear(s.HandedOver(id or text, "all"))


def queue_with_hook(script, text):
    """As in Claude Code, which reports a steer at once."""
    return type_steer(steer(script, text), text).hear(s.Prompted("turn-1", text), s.PromptQueued(1))


def fate(script, id):
    message = script.messages[id]
    return message.delivery, message.turn, message.outcome


def prompts(turn):
    return [(prompt.origin, prompt.message) for prompt in turn.prompts]


def test_steers_pass_the_queue_and_wait_in_the_agent_for_as_long_as_the_turn_lasts():
    a = working().post("later")
    queue_silently(queue_silently(a, "one"), "two").wait(3600)
    assert (fate(a, "one"), fate(a, "two"), a.next_action) == (("submitted", None, None),) * 2 + (None,)
    a.also("one").also("two").end()
    assert fate(a, "one") == fate(a, "two") == ("finished", 1, "finished")
    assert a.next_action == "later"


def test_the_same_words_twice_are_two_steers():
    a = queue_silently(queue_silently(working(), "first", "a"), "first", "b")
    a.hear(s.Prompted("turn-1", "first", recorded=True))  # the late record of the turn's own prompt
    assert fate(a, "a") == ("submitted", None, None)
    a.also("first").also("first").end()
    assert prompts(a.facts.last_turn) == [("message", "first"), ("message", "a"), ("message", "b")]


@pytest.mark.parametrize(
    ("signals", "reason"),
    [
        ([s.Screen("composer", "half a thought", busy=True)], "draft"),
        ([s.Screen("overlay")], "overlay"),
        ([DIALOG], "overlay"),
        ([raised(made("Bash"))], "needs_input"),
        ([s.Suspended(True)], "unknown"),
    ],
)
def test_a_steer_is_held_by_what_it_would_be_typed_into(signals, reason):
    a = steer(working().hear(*signals), "one")
    assert (a.next_action, outbox.hold_of(a.messages["one"], a.session.outbox).reason) == (None, reason)


def test_a_steer_whose_turn_ends_first_is_typed_ahead_of_the_queue_and_leaves_held_ones_alone():
    a = working().post("held").end("interrupted", COMPOSER).post("second").deliver("second").post("later")
    steer(a.hear(s.Screen("overlay")), "one").end("finished", COMPOSER).deliver("one").end()
    assert (a.next_action, [message.id for message in a.session.outbox.held]) == ("later", ["held"])


def test_a_steer_that_is_typed_as_the_turn_ends_begins_the_next_one():
    a = type_steer(steer(working(), "one"), "one")
    a.hear(BUSY).end("finished", s.Screen("composer", "one")).hear(COMPOSER).begin("one").end(answer="second")
    assert (a.messages["first"].answer, a.messages["one"].answer) == ("done", "second")


@pytest.mark.parametrize("delay", [0, 5])
def test_steers_that_the_agent_kept_get_the_next_turn_together(delay):
    a = queue_with_hook(queue_with_hook(working(), "one"), "two").end().wait(delay)
    a.hear(s.PromptQueued(-1), s.PromptQueued(-1), *a.activity("busy"))
    a.hear(s.Prompted("key-a", "one", recorded=True), s.Prompted("key-b", "two", recorded=True))
    a.hear(s.TurnEnded("key-b", "finished", "both"), *a.activity("resting")).wait(1)
    assert fate(a, "one") == fate(a, "two") == ("finished", 2, "finished")


def test_the_same_words_twice_get_the_next_turn_together():
    a = working()
    for id in "ab":
        type_steer(steer(a, "yes", id), "yes", id).hear(s.Prompted("turn-1", "yes"), s.PromptQueued(1))
    a.end().hear(s.Prompted("key-a", "yes", recorded=True), s.Prompted("key-b", "yes", recorded=True))
    assert (a.facts.turn.number, prompts(a.facts.turn)) == (2, [("message", "a"), ("message", "b")])


@pytest.mark.parametrize("is_recorded_first", [False, True])
def test_steers_that_an_interrupt_sent_as_one_prompt_keep_their_origin(is_recorded_first):
    a = queue_silently(queue_silently(working(), "one"), "two\nlines").hear(s.TurnEnded("turn-1", "interrupted"))
    for is_recorded in (is_recorded_first, not is_recorded_first):
        a.hear(s.Prompted("turn-2", "one\ntwo\nlines", recorded=is_recorded))
    assert prompts(a.facts.turn) == [("message", "one"), ("message", "two\nlines")]


@pytest.mark.parametrize("is_status_first", [False, True])
def test_an_interrupt_that_is_recorded_under_the_next_turns_key_ends_only_its_own(is_status_first):
    a = queue_with_hook(queue_with_hook(working(), "one"), "two")
    if is_status_first:
        a.hear(s.TurnEnded("turn-1", "interrupted"), s.Activity("busy", a.now))
    a.hear(s.TurnEnded("key-b", "interrupted", recorded=True))
    a.hear(s.Prompted("key-a", "one", recorded=True), s.Prompted("key-b", "two", recorded=True))
    assert [(turn.outcome, len(turn.prompts)) for turn in a.facts.turns] == [("interrupted", 1), (None, 2)]
    a.hear(s.TurnEnded("key-b", "interrupted"), s.Screen("composer", "one\ntwo"), *a.activity("resting")).wait(3)
    assert a.next_action == "clear"


def test_a_persons_words_are_not_taken_for_a_steer():
    a = queue_silently(working(), "yes").also("yes please").hear(s.TurnEnded("turn-1", "interrupted"))
    a.hear(s.Prompted("turn-2", "yes\nand mine"))
    assert prompts(a.facts.last_turn) == [("message", "first"), ("typed", None)]
    assert prompts(a.facts.turn) == [("message", "yes"), ("typed", None)]


@pytest.mark.parametrize("queue", [queue_silently, queue_with_hook])
def test_steers_that_are_handed_back_are_cleared_and_held(queue):
    a = queue(queue(working(), "one"), "two").end("interrupted", s.Screen("composer", "one\ntwo")).wait(3)
    assert (a.next_action, [message.id for message in a.session.outbox.held]) == ("clear", ["one", "two"])
    assert prompts(a.facts.last_turn) == [("message", "first")]


def test_a_steer_that_is_handed_back_into_a_draft_is_left_there():
    a = queue_silently(working(), "one").end("interrupted", s.Screen("composer", "one\nmine")).wait(20)
    assert (a.next_action, a.messages["one"].delivery) == (None, "uncertain")


def test_a_steer_that_nothing_reports_is_uncertain_and_never_typed_again():
    a = queue_silently(working(), "one").end("finished", COMPOSER).wait(20)
    assert (fate(a, "one"), a.next_action) == (("uncertain", None, None), None)
    assert fate(a.begin("one"), "one") == ("submitted", 2, None)


@pytest.mark.parametrize("draft", ["", "one"])
def test_a_paste_that_met_a_dialog_is_taken_up_again_once_that_has_closed(draft):
    a = type_steer(steer(working(), "one"), "one").hear(DIALOG).wait(600)
    assert (a.next_action, a.messages["one"].delivery) == (None, "queued")
    a.hear(s.Screen("composer", draft, busy=True)).hear(s.HandedOver("one", "part"))
    assert (a.next_action, a.messages["one"].typed_at) == ("one", None)


def test_a_paste_that_a_person_has_added_to_is_not_submitted():
    a = type_steer(steer(working(), "one"), "one").hear(s.Screen("composer", "one mine", busy=True))
    a.hear(s.HandedOver("one", "part")).wait(20)
    assert (a.next_action, a.messages["one"].delivery) == (None, "uncertain")
