"""What happens in the demo: the cases in which an agent's hooks, or its status, would mislead if taken alone."""

from roost.demo.agent_choice import Part
from roost.demo.driver import Director

# A model that does not answer before the demo is over.
THINKING = {"wait": 60, "say": "Still thinking."}


def tell(director: Director, part: Part) -> None:
    for scene in (_trust, _terminal_answer, _feed_answer, _background_shell, _escape, _api_error, _kill):
        scene(director, part)
    director.expect_no_more()


def _trust(director: Director, part: Part) -> None:
    director.launch({"api": part.ASKING})
    director.expect("api", "needs_input/trust", "A trust dialog. No hook tells of it, and Enter would quit.")
    director.allow("api")
    director.expect("api", "idle/new", via=["starting"])
    others = {"web": part.ASKING, "docs": part.UNASKING, "tests": part.ASKING}
    director.launch(others, lambda: director.narrate("api", "Trusted from the feed. Three more agents join."))
    for name in others:
        director.expect(name, "idle/new")


def _terminal_answer(director: Director, part: Part) -> None:
    director.prompt("api", "Run the migration", part.shell(director.job("migrate")), {"say": "Migrated."})
    director.expect("api", "needs_input/permission", "It wants to run a migration.", via=["working"])
    director.press("api", part.APPROVE_KEY, to_close=part.PERMISSION_PROMPT)
    director.await_start("migrate")
    director.expect("api", "working", "Approved in its own terminal. No hook fires until the tool ends.")


def _feed_answer(director: Director, part: Part) -> None:
    director.prompt("web", "Deploy to staging", part.shell(director.job("deploy")), {"say": "Deployed."})
    director.expect("web", "needs_input/permission", "It wants to deploy, and the feed has the ask.", via=["working"])
    director.allow("web")
    director.await_start("deploy")
    director.end("deploy")
    director.expect("web", "idle/finished", "Allowed from the feed, without a key being pressed.", via=["working"])


def _background_shell(director: Director, part: Part) -> None:
    build = part.shell(director.job("build"), background=True)
    answers = {"say": "The build is running."}, {"wait": 0.7, "say": "The build passed."}
    director.prompt("docs", "Build the site", build, *answers)
    director.expect("docs", "background/shell", "Its turn is over, but a build will wake it.", via=["working"])
    director.end("build")
    director.expect("docs", "idle/finished", "The build ended and woke it. Only now is it done.", via=["working"])


def _escape(director: Director, part: Part) -> None:
    director.press("api", "Escape")
    director.expect("api", "idle/interrupted", "Escape stops the migration. The turn never reports its end.")


def _api_error(director: Director, part: Part) -> None:
    director.prompt("tests", "Fix the flaky test", part.OUTAGE)
    director.expect("tests", "failed/server", "The API is overloaded. The agent calls that idle.", via=["working"])


def _kill(director: Director, part: Part) -> None:
    director.prompt("web", "Shrink the bundle", THINKING)
    director.expect("web", "working")
    director.kill("web")
    director.expect("web", "exited/crashed", "Killed with SIGKILL. Its own status says busy for ever.")
