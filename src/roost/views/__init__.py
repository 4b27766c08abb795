"""The JSON that the API returns and `--json` prints. It is public: keys are added, never changed.

Times are seconds since the epoch, and durations are seconds.
"""

from typing import Any

from typing_extensions import TypedDict

from roost.core.events import EventKind
from roost.core.facts import AskEnding, Origin
from roost.core.moves import Move
from roost.core.outbox import Delivery
from roost.core.requests import AskKind, Verb
from roost.core.session import Shown
from roost.core.signals import Outcome
from roost.core.status import State
from roost.views.goals import Goal
from roost.views.pulls import PullSummary
from roost.views.worktrees import Changes, Leftovers, Worktree


class Task(TypedDict):
    id: str
    kind: str
    description: str
    since: float
    holds: bool


class Pane(TypedDict):
    socket: str
    pane: str | None


class Hold(TypedDict):
    """Why a message waits."""

    reason: str
    since: float


class Exit(TypedDict):
    status: int | None
    last_lines: str


class Usage(TypedDict):
    turns: int
    input_tokens: int
    output_tokens: int
    context_tokens: int | None
    context_window: int | None


class Session(TypedDict):
    name: str
    host: str | None  # null for this machine
    agent: str
    profile: str | None
    folder: str
    state: State
    reason: str | None
    since: float
    status: Shown
    move: Move
    seen: bool
    accepts_input: bool
    background: list[Task]
    last_answer: str | None
    tmux: Pane
    pid: int | None
    conversation: str | None
    parent: str | None
    created_at: float
    attached: bool
    asks: list[str]
    queued: int
    hold: Hold | None
    exit: Exit | None
    usage: Usage
    branch: str | None
    worktree: Worktree | None
    changes: Changes | None  # only from `show`, which alone runs git
    pull_requests: list[PullSummary]
    goal: Goal | None
    team: str | None


class Removed(Session, Leftovers):
    pass


class Reading(TypedDict):
    name: str
    text: str | None


class Attachment(TypedDict):
    name: str
    command: list[str]


class Message(TypedDict):
    id: str
    session: str
    text: str
    key: str | None
    sender: str
    nudges: list[str]
    delivery: Delivery
    hold: Hold | None
    outcome: Outcome | None
    answer: str | None
    turn: int | None
    queued_at: float
    typed_at: float | None
    ended_at: float | None
    screen: str | None
    state: State
    reason: str | None


class Prompt(TypedDict):
    text: str
    origin: Origin
    message: str | None


class Turn(TypedDict):
    id: int
    origin: Origin
    prompt: str | None
    prompts: list[Prompt]
    answer: str | None
    outcome: Outcome | None
    error: str | None
    started_at: float
    duration: float | None
    input_tokens: int
    output_tokens: int


class Option(TypedDict):
    label: str
    description: str


class Question(TypedDict):
    text: str
    options: list[Option]
    multiple: bool
    free_text: bool


class Subagent(TypedDict):
    id: str
    type: str | None


class Answer(TypedDict):
    answer: Verb
    message: str | None
    choices: list[list[str]]
    mode: str | None
    fields: dict[str, Any] | None


class Ask(TypedDict):
    id: str
    session: str
    kind: AskKind
    since: float
    title: str
    detail: str
    subagent: Subagent | None
    answers: list[Verb]
    always: list[str]
    questions: list[Question]
    modes: list[str]
    form: dict[str, Any] | None
    ending: AskEnding | None
    ended_at: float | None
    answer: Answer | None
    answered_by: str | None
    answered_via: str | None


class Event(TypedDict):
    id: int
    at: float
    session: str
    kind: EventKind
    subject: str | None
    previous: str | None
    state: str
    reason: str | None
    status: str
    cause: str


class Update(TypedDict):
    """What has changed since the one before."""

    now: float
    home: str  # the person's, so that folders can be shown as ~/code
    names: list[str]  # every session, the most urgent first
    sessions: list[Session]  # those that have changed
    ask_ids: list[str]
    asks: list[Ask]
    events: list[Event]
    event_id: int  # to go on from


class SourceWord(TypedDict):
    source: str
    said: str | None
    age: float | None
    problem: str | None


class Explanation(TypedDict):
    name: str
    state: State
    reason: str | None
    rule: str
    obstacle: str | None
    sources: list[SourceWord]


class Check(TypedDict):
    name: str
    ok: bool
    detail: str
    hint: str


class Agent(TypedDict):
    name: str
    path: str | None
    version: str | None
    tested_version: str | None
    can: list[str]
    problem: str | None


class Verdict(TypedDict):
    """What an agent's rules make of a title and a screen."""

    state: State
    reason: str | None
    accepts_input: bool
    rules: list[str]  # those of its description that matched
    read: dict[str, str]  # what was taken from the screen, such as `draft` and `answer`


class Daemon(TypedDict):
    running: bool
    pid: int | None
    version: str | None
    home: str
    started_at: float | None


class Web(TypedDict):
    """The web board. While it is off, all of these are null."""

    url: str | None
    token: str | None
    one_time_url: str | None


class Error(TypedDict):
    code: str
    message: str
    hint: str


class Failure(TypedDict):
    error: Error
