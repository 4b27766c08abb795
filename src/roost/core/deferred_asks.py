"""Requests that are not asks yet, because one of the user's own hooks may be about to decide them.

The adapter announces the deferral just before the request, with a time limit that it can shorten later. If the agent is
still waiting at that limit, the ask opens, dated from its request. Until then, a status of `waiting` does not make the
session `needs_input`.

For a request whose prompt is hidden while roost's hook runs, nothing shows whether it has been decided. So at the limit
roost releases the hook's channel. If the agent then draws its prompt, the ask opens, to be answered by keys.
"""

from collections.abc import Callable
from dataclasses import replace

from roost.core import asks
from roost.core import signals as s
from roost.core.facts import Deferral, Facts
from roost.core.timing import Timer

# After any other sign that a request has been decided, the status stops saying `waiting` within this time.
STATUS_FOLLOWS_WITHIN = 0.5
# A prompt that comes later than this is still an ask, with only what the screen shows of it.
PROMPT_SHOWS_WITHIN = 2.0


def note(facts: Facts, deferred: s.AskDeferred, at: float) -> None:
    """Record a deferral. A second one for the same channel can only shorten the wait."""
    until = at + deferred.within
    if any(each.channel == deferred.channel for each in facts.deferrals):
        _change(facts, lambda each: each.channel == deferred.channel, lambda each: _shortened(each, until))
    elif not any(ask.channel == deferred.channel for ask in facts.open_asks):
        facts.deferrals = (*facts.deferrals, Deferral(deferred.channel, at, until))


def take(facts: Facts, raised: s.AskRaised, at: float) -> bool:
    """Hold the request back if a deferral was announced for it, and return whether one was."""
    _change(facts, lambda each: each.channel == raised.channel, lambda each: replace(each, raised=raised, since=at))
    return any(each.channel == raised.channel for each in facts.deferrals)


def settle(facts: Facts, signal: asks.AskSignal, at: float) -> None:
    """Drop the request that the signal shows to have been decided."""
    id = signal.id if isinstance(signal, s.ToolReturned | s.ReplyTaken) else None
    call = next((made.call for made in facts.calls if made.id == id), None)

    def is_decided(each: Deferral) -> bool:
        if each.raised is None:
            return False
        if isinstance(signal, s.ChannelClosed):
            return each.raised.channel == signal.channel
        return call is not None and each.raised.request.call == call and at >= each.since

    _change(facts, is_decided, lambda each: replace(_shortened(each, at + STATUS_FOLLOWS_WITHIN), raised=None))


def explains_waiting(facts: Facts) -> bool:
    return bool(facts.deferrals) and not (facts.activity and facts.activity.waiting_for == "dialog")


def held_channels(facts: Facts) -> set[str]:
    return {each.channel for each in facts.deferrals if each.raised and each.raised.channel}


def tick(facts: Facts, timer: Timer) -> None:
    facts.deferrals = tuple(filter(None, [_advance(facts, each, timer) for each in facts.deferrals]))


def _advance(facts: Facts, deferral: Deferral, timer: Timer) -> Deferral | None:
    """Return the deferral's next version, or None once it has become an ask or never will."""
    raised, is_due = deferral.raised, timer.passed(deferral.until)
    if raised is None:
        return None if is_due else deferral
    is_waiting = facts.activity_is("waiting")
    if raised.channel is None and is_waiting:
        asks.open_ask(facts, raised, timer.now)
        return None
    has_gone_on = not raised.hides and facts.activity is not None and not is_waiting
    if has_gone_on and (is_due or facts.activity_since > deferral.since):
        return None
    if not is_due:
        return deferral
    if raised.hides and not is_waiting:
        released = replace(deferral, raised=replace(raised, channel=None), until=timer.now + PROMPT_SHOWS_WITHIN)
        timer.passed(released.until)  # registers the deadline with the timer
        return released if raised.channel else None
    asks.open_ask(facts, raised, deferral.since)
    return None


def _shortened(deferral: Deferral, until: float) -> Deferral:
    return replace(deferral, until=min(deferral.until, until))


def _change(facts: Facts, is_chosen: Callable[[Deferral], bool], change: Callable[[Deferral], Deferral]) -> None:
    facts.deferrals = tuple(change(each) if is_chosen(each) else each for each in facts.deferrals)
