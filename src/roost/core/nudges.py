"""Nudges: prompts from automation. Each has a key, by which it can be replaced or withdrawn until it is typed.

All waiting nudges are merged into one message, in the order of the features, which is sent after all other messages. So
they are listed, held and cancelled like any message, and cost the agent only one turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from roost.core.outbox import Message, Nudge, Outbox, cancel, validate_text
from roost.core.text import fingerprint, short_id

SENDER = "roost"


def offer(outbox: Outbox, session: str, texts: Mapping[str, str | None], order: Sequence[str], now: float) -> Outbox:
    """Set the waiting text for each key, or withdraw it if the text is None. Repeating an offer changes nothing.

    `session` is the id of the outbox's session. It makes the ids of these messages unique across sessions.
    """
    message = next((message for message in outbox.messages if message.is_replaceable), None)
    before = message.nudges if message else ()
    wanted = {nudge.key: nudge.text for nudge in before if nudge.key not in texts}
    wanted |= {key: validate_text(text, is_command=False) for key, text in texts.items() if text is not None}
    nudges = tuple(Nudge(key, wanted[key]) for key in order if key in wanted)
    if nudges == before:
        return outbox
    if message and not nudges:
        return cancel(outbox, {message.id}, now)
    if message is None:
        message = Message(short_id(session, SENDER, outbox.nudged), "", 0, SENDER, now, held=outbox.is_interrupted)
        outbox = replace(outbox, messages=(*outbox.messages, message), nudged=outbox.nudged + 1)
    whole = merged(nudges)
    new = replace(message, nudges=nudges, fingerprint=fingerprint(whole), size=len(whole.encode()))
    return replace(outbox, messages=tuple(new if each is message else each for each in outbox.messages))


def carrying(outbox: Outbox, key: str) -> list[Message]:
    """Return the messages that contain a nudge, oldest first. This includes one that ended in this step."""
    return [message for message in outbox.messages if message.carries(key)]


def left_queue(before: Outbox, after: Outbox, key: str) -> Message | None:
    """Return the nudge's message if it stopped waiting in this step, because it was typed or the user cancelled it.

    A message that was dropped because the agent exited does not count, since nobody saw it.
    """
    waited = {message.id for message in carrying(before, key) if message.is_replaceable}
    gone = (message for message in carrying(after, key) if message.id in waited and not message.is_replaceable)
    return next((m for m in gone if (m.delivery, m.outcome) != ("cancelled", "exited")), None)


def is_pending(outbox: Outbox, key: str) -> bool:
    return any(message.is_waiting or message.is_in_flight for message in carrying(outbox, key))


def merged(nudges: tuple[Nudge, ...]) -> str:
    return "\n\n".join(nudge.text for nudge in nudges)
