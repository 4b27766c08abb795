"""What happens in the demo: the cases in which an agent's hooks, or its status, would mislead if taken alone."""

from collections.abc import Sequence
from typing import Protocol

from roost.core.signals import Json
from roost.rehearsal.director import Director

# A model that does not answer before the demo is over.
THINKING = {"wait": 60, "say": "Still thinking."}


class Part(Protocol):
    """What the story needs to know of an agent CLI. The `demo` module in its folder has it."""

    TITLE: str
    STAND_IN: Sequence[str]  # the command
    ASKING: Sequence[str]  # arguments with which it asks before it runs a command
    UNASKING: Sequence[str]
    PERMISSION_PROMPT: str  # words on its screen
    APPROVE_KEY: str  # as tmux names it
    OUTAGE: Json  # a step that soon fails the turn with a server error

    def shell(self, command: str, *, background: bool = False) -> Json: ...


def tell(director: Director, part: Part) -> None:
    for scene in (_trust, _terminal_answer, _feed_answer, _background_shell, _escape, _api_error, _kill):
        scene(director, part)


def _trust(director: Director, part: Part) -> None:
    director.launch("api", part.ASKING)
    director.expect("api", "needs_input/trust", "A trust dialog. No hook tells of it, and Enter would quit.")
    director.allow("api")
    director.expect("api", "idle/new", "Trusted from the feed. Three more agents join.", via=["starting"])
    for name, args in (("web", part.ASKING), ("docs", part.UNASKING), ("tests", part.ASKING)):
        director.launch(name, args)
        director.expect(name, "idle/new")


def _terminal_answer(director: Director, part: Part) -> None:
    director.prompt("api", part.shell(director.job("migrate")))
    director.expect("api", "needs_input/permission", "It wants to run a migration.", via=["working"])
    director.press("api", part.APPROVE_KEY, to_close=part.PERMISSION_PROMPT)
    director.await_start("migrate")
    director.expect("api", "working", "Approved in its own terminal. No hook fires until the tool ends.")


def _feed_answer(director: Director, part: Part) -> None:
    director.prompt("web", part.shell(director.job("deploy")), {"say": "Deployed."})
    director.expect("web", "needs_input/permission", "It wants to deploy, and the feed has the ask.", via=["working"])
    director.allow("web")
    director.await_start("deploy")
    director.end("deploy")
    director.expect("web", "idle/finished", "Allowed from the feed, without a key being pressed.", via=["working"])


def _background_shell(director: Director, part: Part) -> None:
    build = part.shell(director.job("build"), background=True)
    director.prompt("docs", build, {"say": "The build is running."}, {"wait": 0.7, "say": "The build passed."})
    director.expect("docs", "background/shell", "Its turn is over, but a build will wake it.", via=["working"])
    director.end("build")
    director.expect("docs", "idle/finished", "The build ended and woke it. Only now is it done.", via=["working"])


def _escape(director: Director, part: Part) -> None:
    director.press("api", "Escape")
    director.expect("api", "idle/interrupted", "Escape stops the migration. The turn never reports its end.")


def _api_error(director: Director, part: Part) -> None:
    director.prompt("tests", part.OUTAGE)
    director.expect("tests", "failed/server", "The API is overloaded. The agent calls that idle.", via=["working"])


def _kill(director: Director, part: Part) -> None:
    director.prompt("web", THINKING)
    director.expect("web", "working", "It starts on something new.")
    director.kill("web")
    director.expect("web", "exited/crashed", "Killed with SIGKILL. Its own status says busy for ever.")
