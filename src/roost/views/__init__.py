"""The types of the JSON that the API returns and `--json` prints.

They are public, so keys may be added but never changed or removed. Times are seconds since the epoch, and durations are
seconds.
"""

from roost.core.facts import AskEnding, Origin
from roost.core.outbox import Delivery
from roost.core.requests import AskKind, Verb
from roost.core.session_status import Move
from roost.core.signals import Outcome
from roost.core.status import State
from roost.views.asks import Answer, Ask, Option, Question, Subagent
from roost.views.common import Error, Failure
from roost.views.daemon import Daemon, Web
from roost.views.diagnostics import Agent, Check, Explanation, SourceWord, Verdict
from roost.views.events import Event, EventKind, Update
from roost.views.goals import Goal
from roost.views.messages import Hold, Message, Prompt, Turn
from roost.views.pulls import PullSummary
from roost.views.sessions import Attachment, Exit, Pane, Reading, Removed, Session, Shown, Stopped, Task, Usage
from roost.views.worktrees import Changes, Leftovers, Trashed, TrashEntry, Worktree

__all__ = [
    "Agent",
    "Answer",
    "Ask",
    "AskEnding",
    "AskKind",
    "Attachment",
    "Changes",
    "Check",
    "Daemon",
    "Delivery",
    "Error",
    "Event",
    "EventKind",
    "Exit",
    "Explanation",
    "Failure",
    "Goal",
    "Hold",
    "Leftovers",
    "Message",
    "Move",
    "Option",
    "Origin",
    "Outcome",
    "Pane",
    "Prompt",
    "PullSummary",
    "Question",
    "Reading",
    "Removed",
    "Session",
    "Shown",
    "SourceWord",
    "State",
    "Stopped",
    "Subagent",
    "Task",
    "TrashEntry",
    "Trashed",
    "Turn",
    "Update",
    "Usage",
    "Verb",
    "Verdict",
    "Web",
    "Worktree",
]
