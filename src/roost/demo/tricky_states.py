"""The demo's script of tricky cases, in which an agent's hooks or its status alone would give the wrong state."""

from roost.demo.agent_choice import DemoAgent
from roost.demo.driver import Driver

# A reply that does not arrive before the demo is over.
THINKING = {"wait": 60, "say": "Still thinking."}


def run(driver: Driver, agent: DemoAgent) -> None:
    for scenario in (_trust, _terminal_answer, _feed_answer, _background_shell, _escape, _api_error, _kill):
        scenario(driver, agent)
    driver.expect_no_changes()


def _trust(driver: Driver, agent: DemoAgent) -> None:
    driver.launch({"api": agent.ASKING})
    driver.expect("api", "needs_input/trust", "A trust dialog. No hook reports it, and Enter would quit.")
    driver.allow("api")
    driver.expect("api", "idle/new", via=["starting"])
    others = {"web": agent.ASKING, "docs": agent.UNASKING, "tests": agent.ASKING}
    driver.launch(others, lambda: driver.narrate("api", "Trusted from the feed. Three more agents join."))
    for name in others:
        driver.expect(name, "idle/new")


def _terminal_answer(driver: Driver, agent: DemoAgent) -> None:
    driver.prompt("api", "Run the migration", agent.shell(driver.blocking_command("migrate")), {"say": "Migrated."})
    driver.expect("api", "needs_input/permission", "It wants to run a migration.", via=["working"])
    driver.press("api", agent.APPROVE_KEY, to_close=agent.PERMISSION_PROMPT)
    driver.wait_for_command("migrate")
    driver.expect("api", "working", "Approved in its own terminal. No hook fires until the tool ends.")


def _feed_answer(driver: Driver, agent: DemoAgent) -> None:
    driver.prompt("web", "Deploy to staging", agent.shell(driver.blocking_command("deploy")), {"say": "Deployed."})
    driver.expect("web", "needs_input/permission", "It wants to deploy, and the feed has the ask.", via=["working"])
    driver.allow("web")
    driver.wait_for_command("deploy")
    driver.finish_command("deploy")
    driver.expect("web", "idle/finished", "Allowed from the feed, without a key being pressed.", via=["working"])


def _background_shell(driver: Driver, agent: DemoAgent) -> None:
    build = agent.shell(driver.blocking_command("build"), background=True)
    answers = {"say": "The build is running."}, {"wait": 0.7, "say": "The build passed."}
    driver.prompt("docs", "Build the site", build, *answers)
    driver.expect("docs", "background/shell", "Its turn is over, but a build will wake it.", via=["working"])
    driver.finish_command("build")
    driver.expect("docs", "idle/finished", "The build ended and woke it. Only now is it done.", via=["working"])


def _escape(driver: Driver, agent: DemoAgent) -> None:
    driver.press("api", "Escape")
    driver.expect("api", "idle/interrupted", "Escape stops the migration. The turn never reports its end.")


def _api_error(driver: Driver, agent: DemoAgent) -> None:
    driver.prompt("tests", "Fix the flaky test", agent.OUTAGE)
    driver.expect("tests", "failed/server", "The API is overloaded. The agent calls that idle.", via=["working"])


def _kill(driver: Driver, agent: DemoAgent) -> None:
    driver.prompt("web", "Shrink the bundle", THINKING)
    driver.expect("web", "working")
    driver.kill("web")
    driver.expect("web", "exited/crashed", "Killed with SIGKILL. Its own status says busy for ever.")
