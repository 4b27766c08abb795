"""What roost needs from an agent CLI: how to launch it, read it, type into it and answer it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from roost.agents.redaction import Mask
from roost.core.facts import Ask
from roost.core.signals import Answer, Dialog, Evidence, Json, Screen, Signal

UP, DOWN, ENTER, ESCAPE, TAB = b"\x1b[A", b"\x1b[B", b"\r", b"\x1b", b"\t"


@dataclass(frozen=True)
class Launch:
    files: Path  # a private folder for this launch
    spool: str  # the prefix of its files in the spool
    tmux: str  # the program
    folder: str
    env: Mapping[str, str]


@dataclass(frozen=True)
class Pick:
    """How to answer a prompt by keys."""

    label: str | None  # the option to confirm; None closes the prompt with Escape
    amendment: tuple[bytes, ...] = ()  # typed on that option before confirming it


class Collector(ABC):
    """Reads the files that an agent keeps about itself."""

    @property
    @abstractmethod
    def folder(self) -> str:
        """The folder whose changes mean that there may be something to collect."""

    @abstractmethod
    def concerns(self, name: str) -> bool:
        """Whether a changed file in that folder can be this launch's."""

    @abstractmethod
    def collect(self, hooks: Sequence[Evidence], now: float) -> list[Evidence]:
        """What is new since the last call, given the hooks that arrived meanwhile."""

    @abstractmethod
    def memory(self) -> Json:
        """What a collector in the next daemon needs to go on from here."""


class Agent(ABC):
    name: ClassVar[str]
    command: ClassVar[str]
    install: ClassVar[str]
    tested_version: ClassVar[str]
    markers: ClassVar[tuple[str, ...]]  # variables that it sets for its children

    @abstractmethod
    def prepare(self, launch: Launch) -> tuple[list[str], Json]:
        """Write the launch's files. Return roost's own arguments, and the collector's first memory."""

    @abstractmethod
    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        """Set up a scratch home so that it runs against the scripted model. Return the variables it needs."""

    @abstractmethod
    def inherited(self, args: Sequence[str]) -> list[str]:
        """The arguments that limit a session, which those that it starts get too."""

    @abstractmethod
    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector: ...

    @abstractmethod
    def read(self, evidence: Evidence) -> list[Signal]:
        """Pure and total: evidence of any shape gives signals, or none."""

    @abstractmethod
    def redact(self, evidence: Evidence, mask: Mask) -> Json:
        """The evidence without what was said, such that it still reads to the same states."""

    @abstractmethod
    def keystrokes(self, text: str, is_command: bool) -> bytes:
        """What types the text into an empty composer and submits it."""

    @abstractmethod
    def clearing_keys(self, screen: Screen) -> bytes: ...

    @abstractmethod
    def reply(self, ask: Ask, answer: Answer) -> Json:
        """What to send on the ask's channel."""

    @abstractmethod
    def pick(self, dialog: Dialog, answer: Answer) -> Pick | None:
        """How to give the answer by keys, or None when the dialog offers no such thing."""
