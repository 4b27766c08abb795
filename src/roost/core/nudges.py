"""Prompts from automation. Each has a key, by which it is replaced or withdrawn until it has been typed.

All that wait are one message, in the order of the features, which goes after everyone else's. So they are listed, held
and cancelled as any message is, and cost the agent one turn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from roost.core.outbox import Message, Nudge, Outbox, cancel, validate_text
from roost.core.text import fingerprint, short_id

SENDER = "roost"


def offer(outbox: Outbox, session: str, texts: Mapping[str, str | None], order: Sequence[str], now: float) -> Outbox:
    """Make each text the one that waits under its key, or with None withdraw that. Offering it again changes nothing.

    `session` is the id of the outbox's owner, which keeps the ids of its messages from being another's.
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
    """Oldest first. One that has ended stays for the step in which it does."""
    return [message for message in outbox.messages if message.carries(key)]


def left_queue(before: Outbox, after: Outbox, key: str) -> Message | None:
    """The nudge's message, if it stopped waiting in this step: it was typed, or a person cancelled it.

    One that an exit dropped was never anyone's to see, and counts for nothing.
    """
    waited = {message.id for message in carrying(before, key) if message.is_replaceable}
    gone = (message for message in carrying(after, key) if message.id in waited and not message.is_replaceable)
    return next((m for m in gone if (m.delivery, m.outcome) != ("cancelled", "exited")), None)


def is_pending(outbox: Outbox, key: str) -> bool:
    return any(message.is_waiting or message.is_in_flight for message in carrying(outbox, key))


def merged(nudges: tuple[Nudge, ...]) -> str:
    return "\n\n".join(nudge.text for nudge in nudges)
