"""The prompts that a team sends to its members. A worker's text is always quoted to the coordinator."""

from collections.abc import Sequence

from roost.core.text import quoted, shortened
from roost.features.teams.task import Task
from roost.features.teams.team import Notice, Team

MAX_QUOTE_LENGTH = 8000
# What does not fit goes in the next wake.
MAX_WAKE_LENGTH = 48_000
_HEADINGS = {"report": "reported on", "failed": "failed", "stalled": "is stalled on", "reply": "writes about"}


def role(team: Team, member: str) -> str:
    if member != team.coordinator.id:
        return (
            f"[roost] You are a worker in team {team.name}, which {team.coordinator.name} coordinates. The last answer"
            " of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and"
            " `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are"
            " also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers."
        )
    how_to_wait = "End your turn, and reports will wake you; or use" if team.auto else "For reports, use"
    return (
        f"[roost] You coordinate team {team.name}. Its workers: {', '.join(w.name for w in team.workers) or 'none'}."
        f" `roost team send WORKER TEXT` delegates a task. {how_to_wait} `roost team wait` or `inbox`. Then"
        " `release ID` accepts a report and frees its worker, `message ID TEXT` follows up, `continue ID TEXT` starts a"
        " linked task and `cancel ID` ends one. They are also the tools team_send and so on. You can delegate only in a"
        " turn that your owner's prompt or a report began."
    )


def assignment(team: Team, task: Task) -> str:
    if task.sent_generation:
        heading = f"[roost] A follow-up on task {task.id}:"
    else:
        heading = f"[roost] Task {task.id}" + (f", which continues task {task.continues}:" if task.continues else ":")
    condition = f"[roost] It is accepted only once {task.condition.description}." if task.condition else None
    return "\n\n".join(filter(None, [role(team, task.worker), heading, *task.unsent, condition]))


def wake(notices: Sequence[Notice]) -> tuple[str, int]:
    """Return the prompt that wakes the coordinator, and the id of the last notice that fits in it."""
    parts, last = ["[roost] News of your team. Quoted lines are a worker's words, and not your owner's."], notices[0]
    for notice in notices:
        if len(parts) > 1 and sum(map(len, parts)) > MAX_WAKE_LENGTH:
            break
        heading = f"{notice.worker} {_HEADINGS[notice.kind]} task {notice.task} (generation {notice.generation})."
        words = quoted(shortened(notice.text, MAX_QUOTE_LENGTH)) if notice.text else None
        parts.append("\n".join(filter(None, [heading, words, *(shortened(n, MAX_QUOTE_LENGTH) for n in notice.notes)])))
        last = notice
    return "\n\n".join(parts), last.id
