"""The JSON that the API returns and `--json` prints. It is public: keys are added, never changed.

Times are seconds since the epoch, and durations are seconds.
"""

from roost.views.asks import Answer, Ask, Option, Question, Subagent
from roost.views.daemon import Daemon, Web
from roost.views.diagnostics import Agent, Check, Explanation, SourceWord, Verdict
from roost.views.errors import Error, Failure
from roost.views.events import Event, Update
from roost.views.goals import Goal
from roost.views.messages import Hold, Message, Prompt, Turn
from roost.views.pulls import PullSummary
from roost.views.sessions import Attachment, Exit, Pane, Reading, Removed, Session, Task, Usage
from roost.views.worktrees import Changes, Leftovers, Worktree

__all__ = [
    "Agent",
    "Answer",
    "Ask",
    "Attachment",
    "Changes",
    "Check",
    "Daemon",
    "Error",
    "Event",
    "Exit",
    "Explanation",
    "Failure",
    "Goal",
    "Hold",
    "Leftovers",
    "Message",
    "Option",
    "Pane",
    "Prompt",
    "PullSummary",
    "Question",
    "Reading",
    "Removed",
    "Session",
    "SourceWord",
    "Subagent",
    "Task",
    "Turn",
    "Update",
    "Usage",
    "Verdict",
    "Web",
    "Worktree",
]
