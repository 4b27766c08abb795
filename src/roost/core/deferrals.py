"""Requests that are not asks yet, since a hook of the person's own may be about to decide them.

The adapter says so just ahead of the request, with a limit that it can shorten later. If the agent still waits at
that limit, the ask is raised, dated from its request. Until then a status of `waiting` does not call for a person.
"""

from collections.abc import Callable
from dataclasses import replace

from roost.core import asks
from roost.core import signals as s
from roost.core.facts import Deferral, Facts
from roost.core.timer import Timer

# After any other sign that a request has been decided, the status stops saying `waiting` within this time.
STATUS_FOLLOWS_WITHIN = 0.5


def note(facts: Facts, deferred: s.AskDeferred, at: float) -> None:
    """A later word on the same channel can only shorten the wait."""
    until = at + deferred.within
    if any(each.channel == deferred.channel for each in facts.deferrals):
        _change(facts, lambda each: each.channel == deferred.channel, lambda each: _shortened(each, until))
    elif not any(ask.channel == deferred.channel for ask in facts.open_asks):
        facts.deferrals = (*facts.deferrals, Deferral(deferred.channel, at, until))


def take(facts: Facts, raised: s.AskRaised, at: float) -> bool:
    """Keep the request back if it was announced as deferred, and say whether it was."""
    _change(facts, lambda each: each.channel == raised.channel, lambda each: replace(each, raised=raised, since=at))
    return any(each.channel == raised.channel for each in facts.deferrals)


def settle(facts: Facts, signal: asks.AskSignal, at: float) -> None:
    """Drop the request that the signal shows to have been decided."""
    id = signal.id if isinstance(signal, s.ToolReturned | s.ReplyTaken) else None
    call = next((made.call for made in facts.calls if made.id == id), None)

    def is_decided(each: Deferral) -> bool:
        if isinstance(signal, s.ChannelClosed):
            return each.channel == signal.channel
        return call is not None and each.raised is not None and each.raised.request.call == call and at >= each.since

    _change(facts, is_decided, lambda each: replace(_shortened(each, at + STATUS_FOLLOWS_WITHIN), raised=None))


def explains_waiting(facts: Facts) -> bool:
    return bool(facts.deferrals) and not (facts.activity and facts.activity.waiting_for == "dialog")


def tick(facts: Facts, timer: Timer) -> None:
    kept = []
    for each in facts.deferrals:
        is_shown = each.raised is not None and not each.raised.hides
        has_gone_on = is_shown and facts.activity is not None and not facts.activity_is("waiting")
        if has_gone_on and facts.activity_since > each.since:
            continue
        if not timer.passed(each.until):
            kept.append(each)
        elif each.raised and not has_gone_on:
            asks.raise_(facts, each.raised, each.since)
    facts.deferrals = tuple(kept)


def _shortened(deferral: Deferral, until: float) -> Deferral:
    return replace(deferral, until=min(deferral.until, until))


def _change(facts: Facts, is_chosen: Callable[[Deferral], bool], change: Callable[[Deferral], Deferral]) -> None:
    facts.deferrals = tuple(change(each) if is_chosen(each) else each for each in facts.deferrals)
