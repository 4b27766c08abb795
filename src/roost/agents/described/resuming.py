"""Gives a conversation an id at launch, so that exactly that conversation can be resumed."""

import math
import uuid
from collections.abc import Sequence

from roost.agents.base import Collector, Launch, LaunchPlan
from roost.agents.described.schema import ID, Resume
from roost.agents.flags import by_flag
from roost.core.signals import Evidence, Json, Source


def naming_flag(resume: Resume) -> str:
    return resume.start[0].partition("=")[0]


def plan(resume: Resume, launch: Launch) -> LaunchPlan:
    if launch.conversation:
        own, args, id = resume.again, args_for_resume(resume, launch.args), launch.conversation
    elif naming_flag(resume) in launch.rejected:
        return LaunchPlan([*launch.command, *launch.args])
    else:
        own, args, id = resume.start, list(launch.args), str(uuid.uuid4())
    argv = [*launch.command, *(word.replace(ID, id) for word in own), *args]
    return LaunchPlan(argv, memory={"unannounced": id})


def args_for_resume(resume: Resume, args: Sequence[str]) -> list[str]:
    """Return the flags and their values. Any other word is a prompt, which must not be submitted again."""
    return [word for flag, word in by_flag(args, resume.switches) if flag and flag not in resume.drop]


class ConversationIdCollector(Collector):
    """Reports once the id that the launch gave to its conversation."""

    def __init__(self, memory: Json) -> None:
        super().__init__(memory)
        self._id: str | None = memory.get("unannounced")

    def collect(self, hooks: Sequence[Evidence], now: float, until: float = math.inf) -> list[Evidence]:
        id, self._id = self._id, None
        return [Evidence(now, Source.PROCESS, {"ConversationStarted": {"id": id}})] if id else []

    def memory(self) -> Json:
        return {"unannounced": self._id}
