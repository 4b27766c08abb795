"""One session's messages: which goes next, why it waits, and how each one ended."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal, get_args

from roost.core import delivery, status
from roost.core.facts import SEQUEL_WITHIN, Facts, Turn
from roost.core.signals import Outcome
from roost.core.text import visible_chars
from roost.core.timing import Timer
from roost.errors import BadInput, OverLimit, TooLarge

Delivery = Literal["queued", "submitted", "finished", "uncertain", "cancelled"]
# What makes roost keep the messages that were already queued until a person releases them.
Halt = Literal["interrupted", "failed", "exited"]

MAX_BYTES = 1024 * 1024
MAX_QUEUED = 1000
# If tmux keeps failing to paste, a person should look.
MAX_ATTEMPTS = 5
# A local command's refusal reaches the transcript after its status has moved.
COMMAND_SETTLES = 0.5
# After this long a draft is more likely forgotten than being written.
HOLD_OVERDUE_AFTER = 120.0
# Holds that nothing but a person will lift.
TERMINAL_HOLDS = ("draft", "overlay", "small_window", "no_key")
HOLDS_NEEDING_USER = (*TERMINAL_HOLDS, *get_args(Halt))
# The errors with which the next prompt would fail too.
API_ERRORS = ("rate_limit", "billing", "auth", "server")


@dataclass(frozen=True)
class Nudge:
    key: str
    text: str


@dataclass(frozen=True)
class Message:
    """The text is stored apart, since a full outbox can hold a gigabyte of it."""

    id: str
    fingerprint: str
    size: int
    sender: str
    queued_at: float
    is_command: bool = False
    delivery: Delivery = "queued"
    held: bool = False  # until it is released
    held_for: Halt = "interrupted"
    held_at: float | None = None
    typed_at: float | None = None
    is_being_prepared: bool = False  # its confirmation is overdue, but the agent evidently has it
    prepared_at: float | None = None  # when that stopped being so
    failed_attempts: int = 0  # each proved not to have arrived
    turn: int | None = None
    outcome: Outcome | None = None
    answer: str | None = None
    error: str | None = None
    ended_at: float | None = None
    retry_of: str | None = None  # the message that it is a copy of
    nudges: tuple[Nudge, ...] = ()  # what its text is made of, when it is automation's

    def carries(self, key: str) -> bool:
        return any(nudge.key == key for nudge in self.nudges)

    @property
    def is_waiting(self) -> bool:
        return self.delivery == "queued" and self.typed_at is None

    @property
    def is_replaceable(self) -> bool:
        """Whether automation may still rewrite it. Once typed it has been counted, even if that attempt failed."""
        return self.is_waiting and bool(self.nudges) and not self.failed_attempts

    @property
    def is_waiting_for_agent(self) -> bool:
        return self.is_being_prepared and self.delivery == "queued"

    @property
    def can_be_retried(self) -> bool:
        return self.ended_at is not None and self.outcome != "finished"

    @property
    def is_in_flight(self) -> bool:
        return self.delivery == "submitted" or (self.delivery == "queued" and self.typed_at is not None)


@dataclass(frozen=True)
class Hold:
    """Why something waits: a message, a goal or a task."""

    reason: str
    since: float
    overdue: bool = False  # it has lasted so long that someone should be told
    until: float | None = None  # in wall time, if its end is known


@dataclass(frozen=True)
class Outbox:
    messages: tuple[Message, ...] = ()  # oldest first; an ended one stays for one step, to be stored
    hold: Hold | None = None
    interrupted_at: float = 0.0  # the latest interrupt that has been acted on
    is_interrupted: bool = False  # nobody has set the agent going since, so automation must not
    failed_turn: int = 0  # the latest turn whose failure has been acted on
    uncertain: tuple[str, ...] = ()  # the ids of those that a person has yet to retry or give up
    nudged: int = 0  # how many messages of nudges there have been
    feature_hold: str | None = None  # why a feature lets nothing be typed

    @property
    def waiting(self) -> list[Message]:
        """In the order in which they will go."""
        return sorted((message for message in self.messages if message.is_waiting), key=lambda m: m.is_replaceable)

    @property
    def held(self) -> list[Message]:
        """Those that only a person can release. A held nudge also goes after anyone's next prompt."""
        return [message for message in self.messages if message.is_waiting and message.held and not message.nudges]

    @property
    def coming(self) -> list[Message]:
        """Those that are under way, or will go with no release."""
        return [m for m in self.messages if m.is_in_flight or (m.is_waiting and not m.held)]


def validate_text(text: str, is_command: bool) -> str:
    """The text as it is stored and compared, or a refusal."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("bad_text", "the message is not valid UTF-8", "Convert it with iconv.") from None
    if size > MAX_BYTES:
        hint = "Save it to a file and send the file's path."
        raise TooLarge("message_too_large", f"the message is {size:,} bytes; the limit is 1 MiB", hint)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not visible_chars(text):
        raise BadInput("empty_message", "the message is empty", "Give the text, or - to read standard input.")
    if is_command and not re.match(r"/\S", text):
        raise BadInput("bad_command", "a command starts with a slash", "For example: --command /compact")
    return text


def post(outbox: Outbox, message: Message) -> Outbox:
    if len(outbox.waiting) >= MAX_QUEUED:
        hint = "Wait for some to be delivered, or cancel them with `roost outbox NAME --cancel`."
        raise OverLimit("outbox_full", f"the outbox already holds {MAX_QUEUED:,} messages", hint)
    uncertain = tuple(id for id in outbox.uncertain if id != message.retry_of)
    return replace(outbox, messages=(*outbox.messages, message), uncertain=uncertain)


def retry_key(original: str) -> str:
    """The key of the copy that sends a message again. It ties the two together, and allows only one copy."""
    return f"retry:{original}"


def cancel(outbox: Outbox, ids: Collection[str], now: float, outcome: Outcome | None = None) -> Outbox:
    def cancelled(message: Message) -> Message:
        return replace(message, delivery="cancelled", outcome=outcome, ended_at=now)

    messages = tuple(cancelled(m) if m.id in ids and m.is_waiting else m for m in outbox.messages)
    return replace(outbox, messages=messages, uncertain=tuple(id for id in outbox.uncertain if id not in ids))


def interrupted(outbox: Outbox, at: float) -> Outbox:
    outbox = _halted(outbox, "interrupted", at, lambda message: message.queued_at <= at or bool(message.nudges))
    return replace(outbox, interrupted_at=at, is_interrupted=True)


def exited(outbox: Outbox, at: float) -> Outbox:
    """A resumed agent has lost its turn, so what was to follow that turn waits for a person to decide."""
    return _halted(outbox, "exited", at, lambda message: not message.nudges)


def resume(outbox: Outbox, ids: Collection[str] | None = None) -> Outbox:
    """Whoever sets the agent going again lets automation go on too."""
    return _released(outbox, lambda message: ids is None or message.id in ids or bool(message.nudges))


def release_nudges(outbox: Outbox) -> Outbox:
    return _released(outbox, lambda message: bool(message.nudges))


def next_message(outbox: Outbox, facts: Facts) -> Message | None:
    """The message to type now, if any."""
    if any(message.is_in_flight for message in outbox.messages):
        return None
    if outbox.feature_hold or status.obstacle(facts) or status.holds_own_prompt(facts):
        return None
    free = (message for message in outbox.waiting if not message.held)
    if _awaits_sequel(facts, Timer(facts.now)):
        free = (message for message in free if message.queued_at > (facts.redirected_at or 0.0) and not message.nudges)
    return next(free, None)


def message_to_verify(outbox: Outbox, facts: Facts) -> Message | None:
    """The typed message of which it is time to find out how much went."""
    for message in (message for message in outbox.messages if message.is_in_flight):
        if (at := delivery.verify_at(facts, message.id, message.size)) is not None and at <= facts.now:
            return message
    return None


def forget_ended(outbox: Outbox, facts: Facts) -> Outbox:
    """An uncertain message stays for as long as the agent could still confirm it."""
    expected = facts.expected.typed.message if facts.expected else None
    kept = (m for m in outbox.messages if m.ended_at is None or (m.delivery == "uncertain" and m.id == expected))
    return replace(outbox, messages=tuple(kept))


def advance(outbox: Outbox, facts: Facts, timer: Timer) -> Outbox:
    """Follow each message through the turn that took it, and say why the rest wait."""
    taken = {prompt.message: turn for turn in facts.turns for prompt in turn.prompts if prompt.message}
    messages = tuple(
        _update_delivery(_requeued(m, outbox, facts), taken.get(m.id), facts, timer) for m in outbox.messages
    )
    outbox = _hold_after_failure(_hold_after_interrupt(with_messages(outbox, messages, timer.now), facts, timer), facts)
    return replace(outbox, hold=_hold(outbox, facts, timer))


def with_messages(outbox: Outbox, messages: tuple[Message, ...], now: float) -> Outbox:
    """Note which have become uncertain. The copy of one that has arrived after all must not go too."""
    known = {message.id for message in outbox.messages if message.delivery == "uncertain"}
    new = (m.id for m in messages if m.delivery == "uncertain" and m.id not in known and not m.nudges)
    arrived = {message.id for message in messages if message.id in known and message.delivery != "uncertain"}
    copies = {message.id for message in messages if message.retry_of in arrived}
    outbox = replace(outbox, messages=messages, uncertain=(*outbox.uncertain, *new))
    return cancel(outbox, arrived | copies, now) if arrived else outbox


def _requeued(message: Message, outbox: Outbox, facts: Facts) -> Message:
    """Put back a message that is proved not to have arrived. An interrupt since it was typed holds it too."""
    if message.id != facts.undelivered or message.delivery != "queued" or message.typed_at is None:
        return message
    if message.failed_attempts + 1 >= MAX_ATTEMPTS:
        return message
    if outbox.interrupted_at > message.typed_at:
        message = replace(message, held=True, held_for="interrupted", held_at=outbox.interrupted_at)
    return replace(message, typed_at=None, failed_attempts=message.failed_attempts + 1)


def _update_delivery(message: Message, turn: Turn | None, facts: Facts, timer: Timer) -> Message:
    if message.delivery in ("finished", "cancelled"):
        return message
    if turn and turn.ended_at is not None:
        ended = replace(message, delivery="finished", turn=turn.number, ended_at=turn.over_at or turn.ended_at)
        return replace(ended, outcome=turn.outcome, answer=turn.answer, error=turn.error)
    if turn:
        is_current = message.delivery == "submitted" and message.turn == turn.number
        return message if is_current else replace(message, delivery="submitted", turn=turn.number, ended_at=None)
    expected = facts.expected if facts.expected and facts.expected.typed.message == message.id else None
    if expected and message.typed_at is None:
        message = replace(message, typed_at=expected.at)
    if message.typed_at is None:
        if facts.exit and (message.nudges or facts.exit.reason == "stopped"):
            return replace(message, delivery="cancelled", outcome="exited", ended_at=timer.now)
        return message
    if expected and message.is_command and (expected.taken_at is not None or facts.exit):
        is_over = facts.exit or (not facts.turn and timer.passed((expected.taken_at or 0.0) + COMMAND_SETTLES))
        if not is_over:
            return replace(message, delivery="submitted", ended_at=None)
        outcome: Outcome = "failed" if expected.refusal else "exited" if facts.exit else "finished"
        return replace(message, delivery="finished", outcome=outcome, answer=expected.refusal, ended_at=timer.now)
    inquiry_at = delivery.verify_at(facts, message.id, message.size)
    if inquiry_at is not None and message.delivery == "queued" and facts.blind_since is None:
        timer.passed(inquiry_at)  # for its deadline; the answer decides, however long no daemon was running
        return message
    return message if message.delivery == "uncertain" else _unconfirmed(message, message.typed_at, facts, timer)


def _unconfirmed(message: Message, typed_at: float, facts: Facts, timer: Timer) -> Message:
    """An agent that has stopped preparing gets the usual time again, since its confirmation can trail its screen."""
    if not facts.exit:
        if not timer.passed(limit := delivery.confirmation_deadline(facts, typed_at, message.size)):
            return message
        allowance = delivery.extra_time(facts)
        if not timer.passed(limit + allowance):
            return replace(message, is_being_prepared=True, prepared_at=None)
        if message.is_being_prepared and not allowance:
            message = replace(message, is_being_prepared=False, prepared_at=timer.now)
        if message.prepared_at is not None and not timer.passed(message.prepared_at + delivery.CONFIRMED_WITHIN):
            return message
    return replace(message, delivery="uncertain", outcome="exited" if facts.exit else None, ended_at=timer.now)


def _hold_after_interrupt(outbox: Outbox, facts: Facts, timer: Timer) -> Outbox:
    """Whoever interrupts wants the agent stopped, not given the next thing in line.

    The next prompt lets automation go on. It releases no message, since it may be the correction that replaces them.
    """
    turns = facts.turns
    # An answer that ends one turn in order to begin the next was not meant to stop anything.
    redirected = {turn.number - 1 for turn in turns if turn.is_sequel}
    redirected |= {turns[-1].number} if _awaits_sequel(facts, timer) else set()
    stops = [_stopped_at(turn) for turn in turns if turn.outcome == "interrupted" and turn.number not in redirected]
    if (at := max(stops, default=0.0)) > outbox.interrupted_at:
        outbox = interrupted(outbox, at)
    since = outbox.interrupted_at
    sent = {message.id for message in outbox.messages if message.queued_at > since and not message.nudges}
    is_prompted = any(p.at > since and (p.origin == "typed" or p.message in sent) for t in turns for p in t.prompts)
    return release_nudges(outbox) if is_prompted else outbox


def _awaits_sequel(facts: Facts, timer: Timer) -> bool:
    """Whether the last turn was ended by an answer whose words are about to be sent as a prompt."""
    last = facts.turn or facts.last_turn
    if last is None or last.outcome != "interrupted" or not facts.was_redirected(_stopped_at(last)):
        return False
    return not timer.passed((facts.redirected_at or 0.0) + SEQUEL_WITHIN)


def _stopped_at(turn: Turn) -> float:
    return turn.reported_at or turn.ended_at or 0.0


def _hold_after_failure(outbox: Outbox, facts: Facts) -> Outbox:
    """A queue must not be used up against an API that is refusing. Automation has its own back-off."""
    last = None if facts.turn else facts.last_turn
    if last is None or last.outcome != "failed" or last.error not in API_ERRORS or last.number <= outbox.failed_turn:
        return outbox
    at = last.ended_at or 0.0
    outbox = _halted(outbox, "failed", at, lambda message: message.queued_at <= at and not message.nudges)
    return replace(outbox, failed_turn=last.number)


def _halted(outbox: Outbox, halt: Halt, at: float, is_chosen: Callable[[Message], bool]) -> Outbox:
    messages = (
        replace(m, held=True, held_for=halt, held_at=at) if m.is_waiting and not m.held and is_chosen(m) else m
        for m in outbox.messages
    )
    return replace(outbox, messages=tuple(messages))


def _released(outbox: Outbox, is_chosen: Callable[[Message], bool]) -> Outbox:
    messages = tuple(replace(m, held=False) if m.held and is_chosen(m) else m for m in outbox.messages)
    return replace(outbox, messages=messages, is_interrupted=False)


def hold_of(message: Message, outbox: Outbox) -> Hold | None:
    """Why this message waits."""
    if message.is_waiting and message.held:
        return Hold(message.held_for, message.held_at or outbox.interrupted_at)
    if message.is_waiting_for_agent and message.typed_at is not None:
        return Hold("preparing", message.typed_at)
    return outbox.hold if message.is_waiting else None


def _hold(outbox: Outbox, facts: Facts, timer: Timer) -> Hold | None:
    if not (waiting := outbox.waiting):
        return None
    if all(message.held for message in waiting):
        hold = hold_of(waiting[0], outbox)
    else:
        is_typing = any(message.is_in_flight for message in outbox.messages) and not facts.turn
        reason = "working" if is_typing else outbox.feature_hold or status.obstacle(facts)
        since = outbox.hold.since if outbox.hold and outbox.hold.reason == reason else timer.now
        hold = Hold(reason, since) if reason else None
    if hold and hold.reason in HOLDS_NEEDING_USER and timer.passed(hold.since + HOLD_OVERDUE_AFTER):
        return replace(hold, overdue=True)
    return hold
