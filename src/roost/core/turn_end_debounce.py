"""How long an agent must seem to rest before its turn counts as over. The less is known, the longer."""

from roost.core import background
from roost.core import signals as s
from roost.core.facts import Facts, Turn

# Between two turns the status reads idle for 3-85 ms.
REST_DEBOUNCE = 0.2
# With no word on how the turn ended, wait for a late hook or for the transcript, which lags by 0.1-0.3 s.
UNEXPLAINED_REST_DEBOUNCE = 0.7
# The agent is known to have a prompt, so its rest ends as soon as it gets the processor.
DOUBTFUL_REST_DEBOUNCE = 2.0
# A turn that starts later than this after the keys may as well be a person's.
UNREPORTED_PROMPT_STARTS_WITHIN = 10.0
# A prompt on the command line comes up to a second after the first rest. A slash command there begins no turn at all.
OWN_PROMPT_COMES_WITHIN = 5.0


def over_at(facts: Facts, turn: Turn) -> float | None:
    """When the turn will count as over if nothing more is heard, or None while it seems to go on."""
    last_input = max([turn.started_at, *(prompt.at for prompt in turn.prompts)])
    activity = facts.activity
    if activity is None:
        return _without_status(facts, turn, last_input)
    if activity.in_title and facts.activity_since < last_input and not facts.captured_since(last_input):
        return None  # the title has not been read since
    if turn.key and facts.conversation and not facts.conversation.startswith(activity.conversation):
        return None if turn.reported_at is None else turn.reported_at + REST_DEBOUNCE  # the status is another's
    if activity.kind == "resting" or (activity.waiting_for == "dialog" and _may_rest(turn)):
        if facts.screen_overrides_status() and facts.screen and facts.screen.busy:
            return None
        return max(facts.activity_since, last_input) + _status_debounce(facts, turn, activity, last_input)
    # A status that may be busy on a subagent's behalf says nothing about the main turn.
    return _without_status(facts, turn, last_input) if background.has_subagent(facts) else None


def _status_debounce(facts: Facts, turn: Turn, activity: s.Activity, last_input: float) -> float:
    if facts.awaits_prompt and facts.last_own_turn is None and not turn.prompts and turn.outcome is None:
        return OWN_PROMPT_COMES_WITHIN
    has_more = facts.queued > 0 or any(prompt.waiting for prompt in turn.prompts)
    is_undrawn = facts.screen_overrides_status() and not facts.screen_is("composer")
    # The status counts a command that an interrupt is still ending as a shell.
    may_be_dying = activity.has_shells and not facts.tasks and turn.outcome in (None, "interrupted")
    is_stale = turn.outcome is None and facts.activity_since < last_input
    awaits_its_prompt = turn.key is not None and not turn.is_real
    if has_more or awaits_its_prompt or is_undrawn or may_be_dying or is_stale:
        return DOUBTFUL_REST_DEBOUNCE
    return REST_DEBOUNCE if _may_rest(turn) else UNEXPLAINED_REST_DEBOUNCE


def _without_status(facts: Facts, turn: Turn, last_input: float) -> float | None:
    """By a report of the turn's end, or else by a quiet composer."""
    own = (ask for ask in facts.open_asks if ask.subagent is None and ask.source is not s.Source.ROOST)
    if any(ask.raised_at > (turn.reported_at or 0.0) for ask in own):
        return None
    screen = facts.screen
    if turn.reported_at is not None:
        still_busy = screen and screen.busy and facts.captured_since(turn.reported_at)
        return None if still_busy else max(turn.reported_at, last_input) + REST_DEBOUNCE
    if turn.key and s.Source.HOOK in facts.words and background.has_teammate(facts) and not facts.draft:
        return None  # beside a teammate's pane, the footer that says that it works is cut short; a hook will tell
    if screen and screen.view == "composer" and not screen.busy:
        quiet = facts.captured_since(last_input) and not (screen.draft and turn.last_reply)
        return max(facts.screen_since, last_input) + _composer_debounce(facts, screen) if quiet else None
    return None


def _composer_debounce(facts: Facts, screen: s.Screen) -> float:
    """A slow program can show an empty prompt, and the result before, for seconds before it shows work."""
    before = (facts.last_turn.answer, facts.last_turn.error) if facts.last_turn else None
    if screen.leads and (screen.answer, screen.error) not in ((None, None), before):
        return UNEXPLAINED_REST_DEBOUNCE
    stands_in = screen.leads and s.Source.STATUS in facts.problems  # for a title, which would have told at once
    return UNREPORTED_PROMPT_STARTS_WITHIN if stands_in else DOUBTFUL_REST_DEBOUNCE


def _may_rest(turn: Turn) -> bool:
    return turn.outcome is not None or not turn.is_real
