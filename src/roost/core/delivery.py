"""Proving that a typed prompt never reached the agent, so that it is safe to type it again.

A prompt is recorded before it is typed, so a crash or a failed call can leave it recorded and not typed. If the agent
does not confirm it soon, the daemon finds out how much of it went, and reports that as `HandedOver`:

    by keys   tmux notes each paste in the same command as it makes it. The daemon forbids any more pastes of that
              attempt, and then reads the note.
    by link   The daemon reports `all` when the call returns. With no such report, it has died during the call. The
              link tells of every prompt that the agent took, so one that it has not told of in time never arrived.

An agent can also take a prompt and confirm it only minutes later, once the user's start-up hook or an MCP server has
let it begin. While it is visibly *preparing* in that way, the prompt is not in doubt.
"""

import re
from dataclasses import replace

from roost.core import steering
from roost.core.attached_files import without_image_labels
from roost.core.facts import Expected, Facts
from roost.core.signals import HandedOver
from roost.core.text import fingerprint

# A prompt is confirmed in 20-100 ms, but an agent takes a long one in at 10-50 KB a second.
CONFIRMED_WITHIN = 10.0
CONFIRMED_BYTES_A_SECOND = 4000
# By default, agents give a hook or an MCP server up to ten minutes.
PREPARED_WITHIN = 900.0
# An agent shows nothing while one of its plugins processes a prompt, nor if the plugin has dropped it.
ACCEPTED_SHOWS_WITHIN = 120.0
# tmux can be asked at any time. This delay only avoids asking about prompts that are confirmed normally.
TMUX_IS_ASKED_AFTER = 1.0

# How a composer shows a long paste, such as `[Pasted Text: 31 lines]`.
_COLLAPSED_PASTE = re.compile(r"\[Pasted [^\]\n]*\]")


def confirmation_deadline(facts: Facts, typed_at: float, size: int) -> float:
    return typed_at + CONFIRMED_WITHIN * facts.patience + size / CONFIRMED_BYTES_A_SECOND


def is_typed_text(expected: Expected, text: str) -> bool:
    """Whether the text is the prompt that was typed, to which the agent may have added labels for its images."""
    return any(fingerprint(each) == expected.typed.fingerprint for each in (text, without_image_labels(text)))


def is_preparing(facts: Facts) -> bool:
    """Whether the typed prompt has left the composer and the agent is busy, but has not yet reported the prompt."""
    expected, turn = facts.expected, facts.turn
    if expected is None or expected.typed.is_command or facts.exit:
        return False
    if facts.draft and not expected.typed.by_link and not facts.watched:  # a person may be writing the next one
        return False
    if turn is None:  # the status may have been busy already, on behalf of background work
        return facts.screen is not None and (facts.screen.busy or facts.screen.queued)
    return not (turn.prompts or turn.last_reply or turn.outcome)


def extra_time(facts: Facts) -> float:
    """Return how much longer than usual the confirmation may take, given what the agent shows now."""
    if is_preparing(facts):
        return PREPARED_WITHIN
    expected = facts.expected
    if expected is None or not expected.is_accepted or expected.typed.is_command or has_turn_since(facts, expected):
        return 0.0
    return ACCEPTED_SHOWS_WITHIN


def is_slow_to_prepare(facts: Facts) -> bool:
    return (
        facts.expected is not None
        and is_preparing(facts)
        and facts.now >= confirmation_deadline(facts, facts.expected.at, 0)
    )


def verify_at(facts: Facts, message: str, size: int) -> float | None:
    """Return when to find out how much of the message was sent, or None if that is known or cannot be found out."""
    expected = facts.expected
    if expected is None or expected.typed.message != message or expected.typed.attempt is None or facts.exit:
        return None
    if expected.is_handed_over or expected.taken_at is not None:
        return None
    return (
        confirmation_deadline(facts, expected.at, size) if expected.typed.by_link else expected.at + TMUX_IS_ASKED_AFTER
    )


def has_turn_since(facts: Facts, expected: Expected) -> bool:
    """Whether any turn has run since the prompt was typed. Such a turn may have taken it without a report."""
    return facts.turn is not None or (facts.last_turn is not None and (facts.last_turn.ended_at or 0) > expected.at)


def handed_over(facts: Facts, report: HandedOver) -> None:
    """Apply a report of how much was sent. A message that is proved not to have arrived becomes `undelivered`."""
    expected = facts.expected
    if expected is None or expected.typed.message != report.message:
        return
    if expected.typed.steers:
        steering.handed_over(facts, expected, report.extent, report.is_accepted)
        return
    is_own = is_typed_text(expected, facts.draft) or _COLLAPSED_PASTE.fullmatch(facts.draft.strip())
    is_in_composer = is_own and not has_turn_since(facts, expected)
    if report.extent == "nothing" or (report.extent == "part" and is_in_composer):
        facts.expected, facts.undelivered = None, report.message
        facts.restorable = facts.draft if report.extent == "part" else None  # the keyboard clears it first
    else:
        facts.expected = replace(expected, is_handed_over=True, is_accepted=report.is_accepted)
