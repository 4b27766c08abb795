"""What roost needs from an agent CLI: how to launch it, read it, type into it and answer it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from roost.agents import json_fields
from roost.agents.keymap import Action, Keymap, SettingsContext
from roost.agents.redaction import Mask
from roost.agents.saved_conversations import SavedConversation
from roost.agents.terminal_input import ENTER
from roost.core.facts import Ask
from roost.core.requests import Answer
from roost.core.signals import Dialog, Evidence, Json, Screen, Signal, Source, Unreadable
from roost.errors import RoostError

MCP_SERVER_NAME = "roost"
# A coordinator can wait on its team for far longer than an agent gives a tool by default.
TOOL_TIMEOUT = 24 * 60 * 60
DEFAULT_DENIAL = "The user denied this."  # what the model is told when a refusal comes with no words
Capability = Literal[
    "send", "answers", "errors", "asks", "interrupt", "commands", "background", "tokens", "resume", "tools"
]
_CAPABILITY_PHRASES: dict[Capability, str] = {
    "send": "take a prompt from roost",
    "interrupt": "be interrupted by roost",
    "commands": "be sent a slash command",
    "resume": "resume a conversation",
}


@dataclass(frozen=True)
class Launch:
    command: tuple[str, ...]  # the program's path, and whatever words a profile puts after it
    args: tuple[str, ...]  # the person's own
    folder: str
    env: Mapping[str, str]
    files: Path  # a private folder for this launch
    spool: str  # the prefix of its files in the spool
    tmux: str  # the program
    conversation: str | None = None  # to resume
    previous_memory: Json = field(default_factory=dict)  # when resuming, the last launch's memory
    last_folder: str | None = None  # when resuming, where it is to go on; None if it never said where it worked
    rejected: frozenset[str] = frozenset()  # what `blame` has named, which this version of the agent rejects
    tools: str | None = None  # the URL of roost's MCP server, which takes the launch's token as a bearer's


@dataclass(frozen=True)
class LaunchPlan:
    argv: list[str]
    env: Mapping[str, str] = field(default_factory=dict)  # on top of the launch's
    memory: Json = field(default_factory=dict)  # for the collector and the link; it is stored, so no secrets
    unset: tuple[str, ...] = ()  # variables of the launch's that the agent must not get
    folder: str | None = None  # where to run it, if not in the launch's folder


@dataclass(frozen=True)
class KeyAnswer:
    """How to answer a prompt by keys. An action stands for whichever key the person has for it."""

    label: str | None  # the option to confirm; None closes the prompt
    amendment: tuple[Action | bytes, ...] = ()  # typed on that option before confirming it
    closing_key: Action | bytes = "close"
    confirming_key: Action | bytes = "confirm"


class Collector:
    """Reads the files that an agent keeps about itself. The base class is for an agent that keeps none."""

    # After `collect`: the time up to which it has read its files, or infinity if it has read all of them.
    read_until = math.inf

    def __init__(self, memory: Json) -> None:
        self._first_memory = memory

    @property
    def folder(self) -> str | None:
        """The folder to watch, since a change there means that there may be something to collect."""
        return None

    def is_own_file(self, name: str) -> bool:
        """Return whether a changed file in that folder can belong to this launch."""
        return False

    def collect(self, hooks: Sequence[Evidence], now: float, until: float = math.inf) -> list[Evidence]:
        """Return the evidence that is new since the last call, up to the time `until`.

        `hooks` are the hooks that have not been folded yet, oldest first. This runs on the event loop, so it must read
        a bounded amount: see `jsonl.Batch`. Hooks that are later than `read_until` are passed in again next time.
        """
        return []

    def memory(self) -> Json:
        """Return what a collector in the next daemon needs to go on from here. It is committed with the evidence."""
        return self._first_memory


class ProtocolLink(ABC):
    """A connection to an agent's own protocol. With one, prompts and answers need no keys.

    A call that cannot be made raises `RoostError`, and none may hang.
    """

    has_backlog = False  # true while the evidence that it emits is only a part of what it has fetched

    @abstractmethod
    async def run(self, emit: Callable[[Sequence[Evidence]], None]) -> None:
        """Pass on what the agent says until cancelled, reconnecting as needed.

        Its activity, and the loss of the connection, are evidence from `Source.STATUS`; its events are from
        `Source.HOOK`. On each connection, first say what was missed: the daemon may have been away.
        A new daemon waits for the first call of `emit`, which may be empty, before it answers anyone.
        """

    def on_screen(self, screen: Evidence, title: str) -> None:  # noqa: B027 - most protocols need no help
        """Each look at the terminal, the last just before `submit`, for what the protocol does not tell."""

    @abstractmethod
    async def submit(self, text: str, is_command: bool) -> None: ...

    @abstractmethod
    async def interrupt(self) -> None: ...

    @abstractmethod
    async def answer(self, ask: Ask, answer: Answer) -> bool:
        """Whether this answer won, and not one given in the terminal."""


class Agent(ABC):
    name: str
    command: tuple[str, ...]
    install: str
    tested_version: str | None
    capabilities: frozenset[Capability]
    child_variables: tuple[str, ...] = ()  # variables that it sets for its children
    sources: tuple[Source, ...] = (Source.STATUS, Source.HOOK)  # those whose silence is worth a word in `explain`
    late_sources: tuple[Source, ...] = ()  # the same, for those that are silent until the first turn
    has_link = False
    reads_title = False  # each title that it sets is then evidence from `Source.STATUS`
    joins_lines = False  # a line that the terminal wrapped is read as one
    reports_prompts = True  # otherwise the turn that starts after typing is taken to be the message's
    refusal_ends_turn = False  # and takes no words, so what a refusal says is sent as the next prompt
    patience = 1.0  # how many times the usual it may take to start, or to confirm a prompt
    reports_tools = False  # each call is a `ToolCalled`
    reads_role = False  # a hook adds the spool's role file to each prompt and after each compaction
    default_keymap = Keymap()  # those that work when the person has rebound none
    reloads_keys = False  # it follows changes to its key bindings by itself
    ctrl_c_quits = False  # one press does, when no turn is running and the composer is empty
    secret_variables: tuple[str, ...] = ()  # those that only its own process may have, and no check or other pane
    settings_variables: tuple[str, ...] = ()  # those that say where its settings are, besides HOME
    pause_between_keys = 0.0  # seconds from seeing one part of `keystrokes` on the screen to typing the next
    description: str | None = None  # the TOML that defines it, unless it is code

    def require(self, capability: Capability) -> None:
        if capability not in self.capabilities:
            message = f"{self.name} cannot {_CAPABILITY_PHRASES[capability]}"
            raise RoostError("unsupported", message, "`roost agents` shows what each agent can do.")

    def require_typeable(self, text: str) -> None:  # noqa: B027 - most agents take any text
        """Refuse a prompt that could not reach the agent as it is."""

    # Launching

    @abstractmethod
    def prepare(self, launch: Launch) -> LaunchPlan:
        """Write the launch's files, and say what to run. Raises `RoostError` when there is nothing to resume."""

    def rejected_option(self, last_lines: str) -> str | None:
        """After an exit at launch: which addition of roost's it rejected, to launch again without that."""
        return None

    def is_forbidden_by_policy(self, last_lines: str) -> bool:
        """Whether an administrator's settings forbid what `blame` named, in which case it is no bug."""
        return False

    def has_prompt(self, args: Sequence[str]) -> bool:
        """Whether these arguments hold a prompt, before which the agent will seem to rest."""
        return False

    def inherited_args(self, args: Sequence[str]) -> list[str]:
        """The arguments that limit a session, which those that it starts get too."""
        return []

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        """Set up a scratch home so that it runs against the scripted model. Return the variables it needs."""
        return {}

    # Adopting

    def conversations(self, env: Mapping[str, str], id_part: str) -> Iterator[SavedConversation]:
        """Those that it has saved, newest first and read lazily. Any whose id lacks `id_part` may be left out."""
        return iter(())

    def resume_memory(self, conversation: SavedConversation) -> Json:
        """What a launch that had this conversation would have left for `Launch.earlier`."""
        return {}

    def pids_using(self, conversation: SavedConversation) -> Iterator[int]:
        """The processes that have the conversation open, or may have where the agent leaves no proof."""
        return iter(())

    # Reading

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return Collector(memory)

    def link(self, memory: Json) -> ProtocolLink | None:
        return None

    @abstractmethod
    def read(self, evidence: Evidence) -> list[Signal]:
        """Pure and total: evidence of any shape gives signals, or none."""

    def matching_rules(self, evidence: Evidence) -> list[str]:
        """The rules that decide what `read` makes of the evidence, where a person can edit them."""
        return []

    @abstractmethod
    def redact(self, evidence: Evidence, mask: Mask) -> Json:
        """The evidence without what was said, such that it still reads to the same states."""

    # Typing and answering, where no link does it

    def keymap(self, setup: SettingsContext) -> Keymap:
        """Its keys by the person's settings as they are now. Settings that it would reject count as none."""
        return self.default_keymap

    def keystrokes(self, text: str, is_command: bool, submit: bytes = ENTER) -> Sequence[bytes]:
        """What types the text into an empty composer and submits it. The screen is read again between parts."""
        raise RoostError("unsupported", f"{self.name} takes no typed prompts")

    def clearing_keys(self, screen: Screen, clear: bytes) -> bytes:
        """What removes a prompt of roost's that the agent put back in its composer, given the key for `clear`."""
        return clear

    def reply(self, ask: Ask, answer: Answer) -> Json:
        """What to send on the ask's channel in the spool."""
        raise RoostError("unsupported", f"{self.name} takes no answers from hooks")

    def key_answer(self, dialog: Dialog, answer: Answer) -> KeyAnswer | None:
        """How to give the answer by keys, or None when the dialog offers no such thing."""
        if answer.verb == "choice" and answer.choices[0][0] in dialog.options:
            return KeyAnswer(answer.choices[0][0])
        return KeyAnswer(None) if answer.verb == "deny" and not answer.message else None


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
