"""Which turn took each prompt, and where the prompt came from.

A prompt can be reported twice: by a hook as it is submitted, and in the transcript once a turn has taken it. One that
is submitted mid-turn waits in the agent's own queue, for this turn or the next.
"""

from dataclasses import replace

from roost.core import background, delivery, turns
from roost.core import signals as s
from roost.core.facts import Facts, Origin, Prompt, Turn
from roost.core.text import fingerprint
from roost.core.turn_end_debounce import REST_DEBOUNCE

# A schedule can fire this long before the time that it announced.
WAKEUP_EARLY = 120.0


def prompted(facts: Facts, signal: s.Prompted, at: float) -> None:
    """Add a prompt to the turn that took it, unless it is a second report of a known prompt."""
    is_mid_turn = facts.turn is not None and facts.turn.key is not None and facts.turn.key == signal.key
    turn = turns.find(facts, signal.key, at)
    if turn is None:
        if signal.key:
            return  # the turn that it names is too old to be in the facts
        turn = turns.begin(facts, at)
    digest = fingerprint(signal.text)
    is_known = any(prompt.fingerprint == digest for prompt in turn.prompts)
    if signal.recorded and turn.prompts and (is_known or _is_left_to_hook(facts, signal)):
        taken = (_as_recorded(p, signal) if p.fingerprint == digest else p for p in turn.prompts)
        turns.update(facts, replace(turn, prompts=tuple(taken)))
        return

    message = _message_typed(facts, signal.text, at)
    is_after_end = turn.ended_at is not None and at > turn.ended_at
    is_history = turn.ended_at is not None and (signal.recorded or not is_after_end)
    if message is None and (is_known or is_history):
        return
    if is_after_end:  # it was queued just as its turn ended
        turn, is_mid_turn = facts.turn or turns.begin(facts, at), False

    origin = _origin(facts, turn, signal, at) if message is None else "message"
    waiting = is_mid_turn and bool(turn.prompts) and not signal.recorded and not signal.is_notification
    # If the agent's status does not report the user's prompts, an attached user counts as the author.
    by_person = signal.by_person or (facts.watched and not (facts.activity and facts.activity.prompted))
    prompt = Prompt(signal.text, digest, origin, at, message, waiting, mid_turn=waiting, by_person=by_person)
    turns.update(facts, replace(turn, prompts=(*turn.prompts, prompt)))
    if origin == "message":
        facts.expected = None
    elif origin == "typed":
        facts.unseen = False
    elif origin == "wakeup":
        background.remove_fired_wakeup(facts, signal.text)


def follow_screen(facts: Facts, screen: s.Screen, at: float) -> None:
    """Detect an interrupt that came before the agent began on a prompt. Its only sign is the restored draft."""
    expected = facts.expected
    if expected is None or expected.typed.is_command or expected.typed.by_link or at < expected.at:
        return
    if screen.busy and not screen.draft:
        facts.expected = replace(expected, has_left_composer=True)
    elif expected.has_left_composer and not screen.busy and delivery.is_typed_text(expected, screen.draft):
        prompted(facts, s.Prompted(None, screen.draft), at)
        turns.ended(facts, s.TurnEnded(None, "interrupted"), at)


def queued(facts: Facts, signal: s.PromptQueued) -> None:
    facts.queued = max(0, facts.queued + signal.change)
    if signal.absorbed is None or facts.turn is None:
        return
    digest, turn, previous = fingerprint(signal.absorbed), facts.turn, facts.last_turn
    prompt = next((p for p in turn.prompts if p.waiting and p.fingerprint == digest), None)
    if prompt is None:
        return
    taken = replace(prompt, waiting=False)
    if previous and prompt.at < turn.started_at:  # the previous turn took it, but it was moved to this one
        turns.update(facts, replace(previous, prompts=(*previous.prompts, taken)))
        facts.turn = replace(turn, prompts=tuple(p for p in turn.prompts if p is not prompt))
    else:
        facts.turn = replace(turn, prompts=tuple(taken if p is prompt else p for p in turn.prompts))


def _message_typed(facts: Facts, text: str, at: float) -> str | None:
    """The id of the outbox's message, if this prompt is the one that roost has just typed."""
    expected = facts.expected
    if expected and delivery.is_typed_text(expected, text) and at >= expected.at - REST_DEBOUNCE:
        return expected.typed.message
    return None


def _is_left_to_hook(facts: Facts, record: s.Prompted) -> bool:
    """Whether to ignore a prompt from the transcript, because a hook will report it.

    A notification that the user pasted is not ignored, because the hook alone would take it for the agent's own.
    """
    return s.Source.HOOK in facts.words and not (record.is_notification and record.by_person)


def _as_recorded(prompt: Prompt, record: s.Prompted) -> Prompt:
    was_pasted = record.by_person and prompt.origin == "notification"
    return replace(prompt, waiting=False, origin="typed" if was_pasted else prompt.origin)


def _origin(facts: Facts, turn: Turn, signal: s.Prompted, at: float) -> Origin:
    if signal.is_notification:
        return "typed" if signal.recorded and signal.by_person else "notification"
    if not turn.by_person and not turn.prompts:
        for work in (task.work for task in facts.tasks if task.work.prompt is not None):
            due = at if work.due is None else work.due - facts.wall_offset
            matches = fingerprint(work.prompt or "") == fingerprint(signal.text)
            # A schedule's prompt can be a placeholder that the agent expands when it fires.
            if (matches and at >= due - WAKEUP_EARLY) or (facts.activity and at > due):
                return "wakeup"
    return "typed"
