"""Asks as the terminal shows them: which one is on the screen, which has left it, and which only it announces."""

import re
from dataclasses import replace

from roost.core import asks
from roost.core import signals as s
from roost.core.facts import Ask, Facts
from roost.core.requests import Option, Question, Request
from roost.core.text import short_id
from roost.core.timer import Timer

# The hook and the status arrive within about 15 ms of each other, in either order.
STATUS_FOLLOWS_WITHIN = 1.0
HOOK_FOLLOWS_WITHIN = 0.4
FORESEEN = 16
# A long command does not fit on the screen, so either end of it identifies its prompt.
SUBJECT_END = 60
_LAYOUT = re.compile("[\\s\u2500-\u259f]")


def foresee(facts: Facts, request: Request) -> None:
    facts.foreseen = (*(other for other in facts.foreseen if other != request), request)[-FORESEEN:]


def awaits_hook(facts: Facts, timer: Timer) -> bool:
    """Whether the status has said `waiting` just ahead of the hook that will say what for."""
    activity = facts.activity
    if not activity or activity.kind != "waiting" or activity.waiting_for == "dialog":
        return False
    has_come = any(ask.raised_at > facts.activity_since - STATUS_FOLLOWS_WITHIN for ask in facts.open_asks)
    hooks_work = s.Source.HOOK in facts.words
    return hooks_work and not has_come and not timer.passed(facts.activity_since + HOOK_FOLLOWS_WITHIN)


def tick(facts: Facts, timer: Timer) -> None:
    awaits_hook(facts, timer)  # for its deadline, at which the state changes
    _follow_screen(facts, timer)
    for ask in facts.open_asks:
        if ask.source is s.Source.HOOK and ask.visible_at is not None and _left_the_terminal(facts, ask, timer):
            asks.retire(facts, ask, "refused" if facts.activity_is("resting") else "terminal", timer.now)
    _explain_waiting(facts, timer)


def on_screen(facts: Facts) -> Ask | None:
    """The ask that keys would answer now."""
    ask = _only_fit(facts, facts.dialog) if facts.dialog else None
    return ask if ask and ask.visible_at is not None else None


def _only_fit(facts: Facts, dialog: s.Dialog) -> Ask | None:
    """None when the screen could be either of two asks' prompts: a guess would allow the wrong command."""
    shown = _letters(dialog.title + dialog.body)
    fits = [(ask, _letters(ask.request.subject)) for ask in facts.open_asks if _is_shown(ask, dialog)]
    shown_whole = max((subject for _, subject in fits if subject in shown), key=len, default="")
    fits = [(ask, subject) for ask, subject in fits if shown_whole in subject]  # a longer one may have been cut short
    return fits[0][0] if len(fits) == 1 else None


def _is_shown(ask: Ask, dialog: s.Dialog) -> bool:
    if ask.source is s.Source.SCREEN:
        return ask.request.subject == _identity(dialog)
    subject, shown = _letters(ask.request.subject), _letters(dialog.title + dialog.body)
    return ask.request.kind == dialog.kind and (subject[:SUBJECT_END] in shown or subject[-SUBJECT_END:] in shown)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _marks(text: str) -> str:
    """Without what wrapping adds. Punctuation stays: it is all that tells `>` from `>>`."""
    return _LAYOUT.sub("", text)


def _identity(dialog: s.Dialog) -> str:
    """A menu's body changes as a person moves through it, and it is still the same menu."""
    return dialog.title if dialog.kind in ("dialog", "trust") else _marks(dialog.title + dialog.body)


def _follow_screen(facts: Facts, timer: Timer) -> None:
    current = on_screen(facts)
    for ask in facts.open_asks:
        if ask is current:
            _claim_dialog(facts, ask)
        elif ask.source is s.Source.SCREEN or (ask.was_on_screen and current and current.source is ask.source):
            asks.retire(facts, ask, "terminal", timer.now)
            if facts.screen_is("composer"):
                facts.foreseen = tuple(seen for seen in facts.foreseen if seen.call != ask.request.call)
    if _overrules_screen(facts):
        for ask in facts.open_asks:
            if ask.source is s.Source.SCREEN:
                asks.retire(facts, ask, "terminal", timer.now)


def _claim_dialog(facts: Facts, ask: Ask) -> None:
    """A prompt lingers on the screen after its answer, and must not be taken for a new ask."""
    assert facts.dialog
    if not ask.was_on_screen:
        asks.put(facts, replace(ask, was_on_screen=True))
    asks.spend(facts, _id_of_dialog(facts, facts.dialog))


def _overrules_screen(facts: Facts) -> bool:
    """Whether the status says that nothing waits, whatever is still drawn."""
    stands_alone = facts.dialog and facts.dialog.stands_alone
    return bool(facts.activity and not facts.activity_is("waiting") and facts.ready and not stands_alone)


def _left_the_terminal(facts: Facts, ask: Ask, timer: Timer) -> bool:
    assert ask.visible_at is not None
    if facts.activity is None:
        return ask.was_on_screen and facts.screen_is("composer") and not facts.draft
    if facts.activity_is("waiting"):
        return False
    return facts.activity_since > ask.visible_at or timer.passed(ask.visible_at + STATUS_FOLLOWS_WITHIN)


def _explain_waiting(facts: Facts, timer: Timer) -> None:
    """Find the ask behind a prompt that no hook has announced."""
    if any(ask.visible_at is not None and ask.source is not s.Source.ROOST for ask in facts.open_asks):
        return
    if _overrules_screen(facts):
        return
    activity = facts.activity
    since = facts.activity_since if activity else facts.screen_since
    if activity and activity.waiting_for != "dialog":
        if facts.linked and facts.ready:
            return  # a link names each such ask, and the prompt of one just answered lingers on the screen
        hidden = [ask for ask in facts.open_asks if abs(ask.raised_at - since) < STATUS_FOLLOWS_WITHIN]
        if hidden and hidden[0].source is s.Source.HOOK and timer.passed(since + HOOK_FOLLOWS_WITHIN / 2):
            asks.put(facts, replace(hidden[0], visible_at=since))  # a subagent in the foreground hides nothing
            return
    if facts.dialog:
        _raise_from_screen(facts, facts.dialog, since, timer)


def _raise_from_screen(facts: Facts, dialog: s.Dialog, since: float, timer: Timer) -> None:
    """`since` is when the agent began to wait."""
    if dialog.kind == "trust" and facts.trusting and not facts.ready:
        return  # roost will accept it
    is_doubted = facts.ready and not dialog.stands_alone
    if facts.activity and is_doubted and not facts.looked_since(since):
        return
    if any(ask.request.call and _is_shown(ask, dialog) for ask in facts.open_asks):
        if drawn := _only_fit(facts, dialog):
            asks.put(facts, replace(drawn, visible_at=since))
        return
    may_have_hook = is_doubted and dialog.kind != "dialog"
    if may_have_hook and not timer.passed(max(since, facts.screen_since) + HOOK_FOLLOWS_WITHIN):
        return
    if (id := _id_of_dialog(facts, dialog)) not in facts.spent_asks:
        raised_at = min(max(since, facts.screen_since), timer.now)
        asks.add(facts, Ask(id, _request_of(facts, dialog), raised_at, s.Source.SCREEN, visible_at=timer.now))


def _id_of_dialog(facts: Facts, dialog: s.Dialog) -> str:
    return short_id(facts.launch, _identity(dialog), facts.activity and facts.activity_since, facts.screen_since)


def _request_of(facts: Facts, dialog: s.Dialog) -> Request:
    if dialog.subject is not None:
        fitting = [seen for seen in facts.foreseen if _marks(seen.subject).startswith(_marks(dialog.subject))]
        if len(fitting) == 1:  # a guess could show one command and allow another
            return replace(fitting[0], subject=_identity(dialog))
    question = Question(dialog.title, tuple(map(Option, dialog.options)), free_text=False)
    questions = (question,) if dialog.options and dialog.kind in ("dialog", "question", "plan") else ()
    return Request(dialog.kind, dialog.title, dialog.body, _identity(dialog), questions=questions)
