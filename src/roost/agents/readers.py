"""Agents whose every source is read by a module of its own."""

from collections.abc import Mapping
from typing import Protocol

from roost.agents import json_fields
from roost.agents.base import Agent
from roost.agents.redaction import Mask
from roost.core.signals import Evidence, Json, Signal, Source, Unreadable


class SourceReader(Protocol):
    """`Agent.read` and `Agent.redact`, for the evidence of one source."""

    def read(self, data: Json) -> list[Signal]: ...

    def redact(self, data: Json, mask: Mask) -> Json: ...


class PerSourceAgent(Agent):
    readers: Mapping[Source, SourceReader]

    def read(self, evidence: Evidence) -> list[Signal]:
        if problem := json_fields.text(evidence.data, "problem"):
            return [Unreadable(problem)]
        return self.readers[evidence.source].read(evidence.data)

    def redact(self, evidence: Evidence, mask: Mask) -> Json:
        return self.readers[evidence.source].redact(evidence.data, mask)
