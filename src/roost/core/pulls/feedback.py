"""Telling an agent about its pull requests: each thing once, again if it comes back, and only so often."""

from dataclasses import dataclass, replace

from roost.core.pulls import problems, readiness
from roost.core.pulls.problems import Problem
from roost.core.pulls.tracking import Told, Tracked, Tracking

MAX_ROUNDS = 5
# What does not fit goes in the next prompt.
LONGEST_PROMPT = 24_000


@dataclass(frozen=True)
class Offer:
    told: Told
    text: str | None


def untold(tracking: Tracking, tracked: Tracked, since: float) -> list[Problem]:
    """What the agent is yet to hear about one pull request. `since` is when its session began."""
    if not tracking.is_followed or tracked.trouble:
        return []
    told = tracking.told
    news = (problem for problem in _problems(tracking, tracked, since) if problem.mark not in told.marks)
    return [problem for problem in news if not _is_spent(told, problem.topic)]


def given_up(tracking: Tracking, tracked: Tracked, since: float) -> list[Problem]:
    """The problems that have outlasted their rounds."""
    told = tracking.told
    if not tracking.is_followed or not any(_is_spent(told, topic) for topic in told.rounds):
        return []
    return [problem for problem in _problems(tracking, tracked, since) if _is_spent(told, problem.topic)]


def followed(tracking: Tracking, is_on: bool) -> Tracking:
    """Asking again starts afresh on the problems that were given up."""
    told = tracking.told
    if is_on:
        marks = {mark: topic for mark, topic in told.marks.items() if not _is_spent(told, topic)}
        told = replace(told, marks=marks, rounds={t: n for t, n in told.rounds.items() if not _is_spent(told, t)})
    return replace(tracking, follow=is_on, told=told)


def heard(told: Told) -> Told:
    """What was on offer has been taken."""
    rounds = {topic: told.rounds.get(topic, 0) + 1 for topic in told.offered.values()}
    return Told(told.marks | told.offered, told.rounds | rounds)


def offer(tracking: Tracking, since: float, is_free: bool) -> Offer:
    """What to tell an agent now. Only facts from after it came free count, since it may have fixed the rest."""
    tracking = replace(tracking, told=_without_fixed(tracking, since))
    fresh = (tracked for tracked in tracking.open if is_free and not readiness.doubt(tracking, tracked))
    offered: dict[str, str] = {}
    texts: list[str] = []
    for problem in (problem for tracked in fresh for problem in untold(tracking, tracked, since)):
        if problem.text and (not texts or sum(map(len, texts)) + len(problem.text) <= LONGEST_PROMPT):
            offered[problem.mark] = problem.topic
            texts.append(problem.text)
    return Offer(replace(tracking.told, offered=offered), problems.prompt(texts) if texts else None)


def _is_spent(told: Told, topic: str) -> bool:
    return told.rounds.get(topic, 0) >= MAX_ROUNDS


def _without_fixed(tracking: Tracking, since: float) -> Told:
    """A problem that has gone is news if it returns, but its rounds end only once it is seen to be solved."""
    told = tracking.told
    if not told.marks and not told.rounds:
        return told
    present, solved = set(), set()
    for tracked in tracking.open:
        pull = tracked.pull
        present |= {problem.mark for problem in _problems(tracking, tracked, since)}
        solved |= {problems.check_topic(pull, check) for check in pull.checks_that("passed")}
        if pull.conflicts is None:
            present |= {mark for mark in told.marks if mark.startswith(problems.conflict_topic(pull))}
        elif not pull.conflicts:
            solved.add(problems.conflict_topic(pull))
    rounds = {topic: count for topic, count in told.rounds.items() if topic not in solved}
    return replace(told, marks={mark: topic for mark, topic in told.marks.items() if mark in present}, rounds=rounds)


def _problems(tracking: Tracking, tracked: Tracked, since: float) -> list[Problem]:
    return list(problems.of(tracked.pull, tracking.policy.bots, since)) if tracked.pull.state == "open" else []
