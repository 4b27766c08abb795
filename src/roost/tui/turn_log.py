"""The part of a conversation that has been fetched, and the requests that extend it and bring it up to date.

A `TurnLog` never changes. Each request runs in a background thread and returns a new one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from roost import Client, views

TURNS_PER_PAGE = 20
# While the end is followed, a turn keeps only this many steps, so that a runaway agent cannot slow the board.
MAX_FOLLOWED_STEPS = 1000
# A turn is searched this far back for the step that a search found.
MAX_SEARCHED_STEPS = 10_000


@dataclass(frozen=True)
class TurnLog:
    turns: Sequence[views.Turn] = ()
    steps: Mapping[int, Sequence[views.TurnStep]] = field(default_factory=dict)  # the latest of some turns, by turn
    limit: int = TURNS_PER_PAGE  # how many turns are fetched
    before: int | None = None  # the turn that follows them, or None if they are the latest
    version: int | None = None  # the `log_version` that all the steps are up to date with

    @property
    def has_earlier_turns(self) -> bool:
        return bool(self.turns) and self.turns[0]["id"] > 1 and len(self.turns) >= self.limit - 1

    def with_earlier_turns(self, client: Client, name: str) -> "TurnLog":
        return replace(self, limit=self.limit + TURNS_PER_PAGE).refreshed(client, name)

    def with_later_turns(self, client: Client, name: str) -> "TurnLog":
        before = self.before and self.before + TURNS_PER_PAGE
        return replace(self, limit=self.limit + TURNS_PER_PAGE, before=before).refreshed(client, name)

    def with_earlier_steps(self, client: Client, name: str, turn: int) -> "TurnLog":
        """Add a page of a turn's steps: its latest, or those before the ones that are here."""
        known = self.steps.get(turn, ())
        page = client.steps(name, turn=turn, before=known[0]["id"] if known else None)
        version = page["log_version"] if self.version is None else self.version
        return replace(self, steps={**self.steps, turn: [*page["steps"], *known]}, version=version)

    def with_steps_that_have(self, client: Client, name: str, turn: int, words: Sequence[str]) -> "TurnLog":
        """Add a turn's steps, back to where each of the words has been seen."""
        found = next((each for each in self.turns if each["id"] == turn), None)
        if found is None or not found["step_count"]:
            return self
        log, missing = self, _not_in(words, [found["answer"] or "", *(each["text"] for each in found["prompts"])])
        while True:
            known = len(log.steps.get(turn, ()))
            log = log.with_earlier_steps(client, name, turn)
            added = log.steps[turn][: len(log.steps[turn]) - known]
            missing = _not_in(missing, [step[key] for step in added for key in ("summary", "detail", "output")])
            if not (missing and added and len(log.steps[turn]) < MAX_SEARCHED_STEPS):
                return log

    def refreshed(self, client: Client, name: str, *, is_followed: bool = False) -> "TurnLog":
        """Fetch the turns again, and the steps that have changed. The latest turn's steps are always fetched."""
        turns = client.log(name, limit=self.limit, before=self.before)
        # A new turn must not push out the one that the user is reading.
        is_losing_turns = turns and self.turns and turns[0]["id"] > self.turns[0]["id"]
        if is_losing_turns and not is_followed:
            return replace(self, limit=self.limit + turns[0]["id"] - self.turns[0]["id"]).refreshed(client, name)
        last = turns[-1] if turns else None
        before = self.before if self.before and client.log(name, limit=1)[-1:] != turns[-1:] else None
        steps = {turn["id"]: self.steps[turn["id"]] for turn in turns if turn["id"] in self.steps}
        log = replace(self, turns=turns, steps=steps, before=before)._with_changes(client, name)
        if is_followed:
            log = replace(log, steps={turn: kept[-MAX_FOLLOWED_STEPS:] for turn, kept in log.steps.items()})
        if last and last["step_count"] and last["id"] not in log.steps and not before:
            return log.with_earlier_steps(client, name, last["id"])
        return log

    def _with_changes(self, client: Client, name: str) -> "TurnLog":
        if self.version is None:
            return self
        by_id = {turn: {step["id"]: step for step in steps} for turn, steps in self.steps.items()}
        version, has_more = self.version, True
        while has_more:
            page = client.step_changes(name, version)
            version, has_more = page["log_version"], page["more"]
            for step in page["steps"]:
                known = self.steps.get(step["turn"])
                if known is not None and (not known or step["id"] >= known[0]["id"]):  # else there would be a gap
                    by_id[step["turn"]][step["id"]] = step
        steps = {turn: [known[id] for id in sorted(known)] for turn, known in by_id.items()}
        return replace(self, steps=steps, version=version)


def _not_in(words: Sequence[str], texts: Sequence[str]) -> list[str]:
    text = "\n".join(texts).casefold()
    return [word for word in words if word.casefold() not in text]
