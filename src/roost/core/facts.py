"""What the fold knows about one launch. These are stored, so a new field needs a default."""

from dataclasses import dataclass, field
from typing import Literal

from roost.core.requests import Answer, Request
from roost.core.signals import Activity, AskRaised, Dialog, Outcome, Screen, Source, ToolCalled, Typed, Work

# A turn that begins or is cut short this near to an answer is taken to follow from it.
SEQUEL_WITHIN = 8.0
Origin = Literal["message", "notification", "wakeup", "typed", "unknown"]
AskEnding = Literal["answered", "terminal", "refused", "unconfirmed", "withdrawn", "turn_ended", "session_ended"]


@dataclass(frozen=True)
class Prompt:
    text: str
    fingerprint: str
    origin: Origin
    at: float
    message: str | None = None
    waiting: bool = False  # submitted mid-turn and still in the agent's queue, so a later turn may take it
    mid_turn: bool = False
    by_person: bool = False


@dataclass(frozen=True)
class Turn:
    number: int
    started_at: float
    key: str | None = None
    prompts: tuple[Prompt, ...] = ()
    by_person: bool = False
    is_sequel: bool = False  # an answer to an ask of the turn before led to it
    is_woken: bool = False  # by a teammate's message, whose text is recorded only later
    outcome: Outcome | None = None  # reported; the turn is over only once `ended_at` is set
    reported_at: float | None = None
    lapsed_at: float | None = None  # when the agent last seemed to rest and then went on
    ended_at: float | None = None
    over_at: float | None = None  # when it ended by the evidence, which is earlier if roost read that late
    unsettled: bool = False  # it left work pending, or the next turn followed with no rest
    answer: str | None = None
    error: str | None = None
    last_reply: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def is_real(self) -> bool:
        """Local commands such as /clear make an agent busy too, and leave no turn behind."""
        return bool(self.prompts or self.outcome or self.by_person or self.last_reply)

    @property
    def origin(self) -> Origin:
        return self.prompts[0].origin if self.prompts else "notification" if self.is_woken else "unknown"


@dataclass(frozen=True)
class BackgroundTask:
    work: Work
    since: float
    released: bool = False  # dismissed, or past the limit: only listed from now on
    dismissed: bool = False
    ended_at: float | None = None


@dataclass(frozen=True)
class Ask:
    id: str
    request: Request
    raised_at: float
    source: Source
    channel: str | None = None  # None once nothing listens there
    visible_at: float | None = None  # since when the terminal is expected to show it
    was_on_screen: bool = False
    call_id: str | None = None
    batch: str | None = None
    answer: Answer | None = None
    answered_at: float | None = None
    by_keys: bool = False
    gone_at: float | None = None  # the agent stopped waiting; who answered may not be known yet
    ending: AskEnding | None = None
    is_restored: bool = False  # from a backup, which does not know of an answer that roost gave later
    is_erased: bool = False  # only what `retention` keeps is left

    @property
    def is_open(self) -> bool:
        return self.gone_at is None

    @property
    def subagent(self) -> str | None:
        return self.request.call.subagent if self.request.call else None


@dataclass(frozen=True)
class Deferral:
    """A request that becomes an ask unless it has been decided by `until`."""

    channel: str
    since: float
    until: float
    raised: AskRaised | None = None  # None before it is heard, and once it is known to be decided


@dataclass(frozen=True)
class Expected:
    """What roost typed, until the agent shows that it arrived."""

    typed: Typed
    at: float
    taken_at: float | None = None
    refusal: str | None = None
    is_handed_over: bool = False  # it is known to have gone, or there is no finding out
    is_accepted: bool = False  # by the agent's link
    has_left_composer: bool = False  # the screen has shown the agent busy, with its composer empty


@dataclass(frozen=True)
class Exit:
    reason: Literal["quit", "stopped", "crashed", "lost"]
    status: int | None
    last_lines: str
    at: float | None = None
    cut_off: bool = False  # work was under way, and nobody asked it to end


@dataclass(frozen=True)
class SourceReport:
    """The latest thing that a source said."""

    at: float
    said: str


@dataclass
class Facts:
    """Every value in here is immutable, so a shallow copy is a snapshot."""

    launch: str
    launched_at: float
    now: float = 0.0  # the time of the latest tick
    wall_offset: float = 0.0  # how far wall time was ahead of that
    pid: int | None = None
    folder: str | None = None  # where the agent last said that it works
    conversation: str | None = None
    past_conversations: tuple[str, ...] = ()  # those that it has left, as by /clear
    side_conversations: tuple[str, ...] = ()  # those of its background work
    trusting: bool = False  # roost may accept the trust dialog
    linked: bool = False  # prompts and answers go by the agent's protocol, whatever is on its screen
    patience: float = 1.0  # how many times the usual it may take to start, or to confirm a prompt
    awaits_prompt: bool = False  # its command line has one, which it submits a moment after it comes to rest
    reads_role: bool = False  # its hooks tell it its role in a team
    dropped: tuple[str, ...] = ()  # additions of roost's that this version of the agent rejected
    forbidden: tuple[str, ...] = ()  # those of them that it rejected because its managed settings forbid them
    can_submit: bool = True  # the person's bindings leave a key that submits a prompt
    ready: bool = False
    suspended: bool = False
    stopping: bool = False
    outdated: bool = False  # the state has changed, and the step that says so could not be stored
    exit: Exit | None = None

    activity: Activity | None = None
    activity_since: float = 0.0
    stated: bool = False  # the activity is from `roost report`
    screen: Screen | None = None
    screen_since: float = 0.0
    screen_text: str = ""  # kept only while the agent waits
    unexplained_since: float | None = None  # since when it has needed input with no ask to say for what
    blind_since: float | None = None  # every look at the screen has failed since
    words: dict[Source, SourceReport] = field(default_factory=dict)
    problems: dict[Source, str] = field(default_factory=dict)

    turn: Turn | None = None
    recent: tuple[Turn, ...] = ()  # oldest first
    resumed_after: int = 0  # turns up to this number belong to earlier launches
    spent_keys: tuple[str, ...] = ()
    queued: int = 0
    compacting: bool = False
    redirected_at: float | None = None  # when an ask was last answered in a way that begins another turn
    expected: Expected | None = None
    undelivered: str | None = None  # the message that was typed last, if it is proved not to have arrived
    restorable: str | None = None  # roost's own prompt, which the agent may have put back in the composer
    context_tokens: int | None = None
    context_window: int | None = None
    context_losses: int = 0  # compactions and new conversations
    limit_resets_at: float | None = None  # in wall time

    tasks: tuple[BackgroundTask, ...] = ()
    asks: tuple[Ask, ...] = ()
    spent_asks: tuple[str, ...] = ()
    deferrals: tuple[Deferral, ...] = ()
    foreseen: tuple[Request, ...] = ()
    calls: tuple[ToolCalled, ...] = ()  # made and not yet returned
    tool_calls: int | None = None  # ever made; None for an agent that does not tell

    watched: bool = False
    unseen: bool = False

    @property
    def turns(self) -> tuple[Turn, ...]:
        """The recent ones, and then the one that is open."""
        return (*self.recent, self.turn) if self.turn else self.recent

    @property
    def turns_ended(self) -> int:
        return self.recent[-1].number if self.recent else 0

    @property
    def last_turn(self) -> Turn | None:
        return self.recent[-1] if self.recent else None

    @property
    def last_own_turn(self) -> Turn | None:
        """The latest turn that has ended in this launch."""
        return self.last_turn if self.turns_ended > self.resumed_after else None

    @property
    def last_answered(self) -> Turn | None:
        return next((turn for turn in reversed(self.recent) if turn.answer is not None), None)

    @property
    def limit_lifts_at(self) -> float | None:
        """`limit_resets_at` on the daemon's clock. It comes nearer while the machine sleeps."""
        return None if self.limit_resets_at is None else self.limit_resets_at - self.wall_offset

    @property
    def link_is_up(self) -> bool:
        """While it is not, the screen and the keyboard carry on."""
        return self.linked and self.activity is not None

    @property
    def open_asks(self) -> list[Ask]:
        return [ask for ask in self.asks if ask.is_open]

    @property
    def dialog(self) -> Dialog | None:
        return self.screen.dialog if self.screen else None

    @property
    def draft(self) -> str:
        return self.screen.draft if self.screen else ""

    @property
    def shows_side_conversation(self) -> bool:
        shown = self.activity.conversation if self.activity else ""
        return bool(shown) and any(id.startswith(shown) for id in self.side_conversations)

    def was_redirected(self, at: float) -> bool:
        return self.redirected_at is not None and abs(at - self.redirected_at) < SEQUEL_WITHIN

    def activity_is(self, kind: str) -> bool:
        return self.activity is not None and self.activity.kind == kind

    def captured_since(self, moment: float) -> bool:
        look = self.words.get(Source.SCREEN)
        return look is not None and look.at > moment

    def screen_overrides_status(self) -> bool:
        """Whether the screen can contradict the agent's status. It cannot contradict `roost report`."""
        return self.screen is not None and self.screen.leads and not self.stated

    def screen_is(self, view: str) -> bool:
        return self.screen is not None and self.screen.view == view
