"""The true states of a run, as recorded by its script. Nothing here comes from an observer."""

from dataclasses import dataclass

# No observer has a state for a suspended agent. Either of these is accepted, because both get the user's attention.
_ACCEPTED_STATES = {"suspended": ("unknown", "needs_input")}


@dataclass(frozen=True)
class Phase:
    """A true state. It began between its cause, such as a key, and its proof, such as a request to the model."""

    state: str
    caused: float
    proven: float

    def matches(self, claim):
        return claim in _ACCEPTED_STATES.get(self.state, (self.state,))


@dataclass(frozen=True)
class Truth:
    phases: tuple[Phase, ...]
    end: float

    @property
    def start(self):
        return self.phases[0].proven

    def spans(self):
        """Return each phase with the earliest and the latest time at which it could have ended."""
        ends = [(after.caused, after.proven) for after in self.phases[1:]] + [(self.end, self.end)]
        return [(phase, *end) for phase, end in zip(self.phases, ends, strict=True)]

    def allows(self, claim, at):
        return any(phase.caused <= at < latest and phase.matches(claim) for phase, _, latest in self.spans())
