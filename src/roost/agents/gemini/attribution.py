"""Works out which Gemini CLI process wrote each record, when several work in one folder. It does no I/O.

A conversation's file does not name its writer. The folder's log of inputs does: a process logs all that is entered
there under the id of its first conversation, also after it has moved to another. So each input is matched with the
record that it leads to:

    a prompt     the same text, in the conversation that took it
    /clear       the first line of a new conversation
    /resume      the mark that the chosen conversation gets when it is loaded
"""

from dataclasses import dataclass, field

from roost.core.text import fingerprint

CLEAR, RESUME = "/clear", "/resume"
_SWITCHES = {"/clear": CLEAR, "/new": CLEAR, "/resume": RESUME, "/chat": RESUME}


@dataclass
class GeminiProcess:
    conversation: str
    last_input: int = -1  # the log numbers each process's inputs
    awaits: str | None = None  # CLEAR, RESUME or the fingerprint of a prompt
    may_have_moved: bool = False  # no prompt has yet shown where a /clear or a /resume led


@dataclass
class GeminiProcesses:
    """The processes in one folder. This is stored, so it holds no prompt's text.

    `created`, `loaded` and `prompted` each return the id of the process that wrote such a record, or None.
    """

    by_id: dict[str, GeminiProcess] = field(default_factory=dict)  # in the order of their latest inputs

    def entered(self, id: str, number: int, text: str) -> bool:
        """Note an input from the log, and return whether it is new."""
        process = self.by_id.get(id) or GeminiProcess(id)
        if number <= process.last_input:
            return False
        switch = _SWITCHES.get(next(iter(text.split()), ""))
        process.last_input, process.awaits = number, switch or fingerprint(text)
        process.may_have_moved |= switch is not None
        self.by_id.pop(id, None)
        self.by_id[id] = process
        return True

    def created(self, conversation: str) -> str | None:
        """Match a new conversation. A /clear takes effect at once, so the earliest pending one is chosen."""
        return self._move(self._awaiting(CLEAR)[:1], conversation)

    def loaded(self, conversation: str) -> str | None:
        """Match a loaded conversation. A /resume can be closed with no choice, so the latest pending one is chosen."""
        return self._move(self._awaiting(RESUME)[-1:], conversation)

    def started_in(self, conversation: str) -> None:
        """Note that a new process logs under this id too. Its prompts must not move an older one that has left it."""
        if process := self.by_id.get(conversation):
            process.may_have_moved = False

    def prompted(self, conversation: str, text: str) -> str | None:
        """Match a prompt. Two processes can get the same text, so one that is known to be elsewhere is skipped."""
        ids = self._awaiting(fingerprint(text))
        here = [id for id in ids if self.by_id[id].conversation == conversation]
        if id := self._move(here or [id for id in ids if self.by_id[id].may_have_moved], conversation):
            self.by_id[id].may_have_moved = False
        return id

    def _awaiting(self, what: str) -> list[str]:
        return [id for id, process in self.by_id.items() if process.awaits == what]

    def _move(self, ids: list[str], conversation: str) -> str | None:
        if not ids:
            return None
        process = self.by_id[ids[0]]
        process.conversation, process.awaits = conversation, None
        return ids[0]
