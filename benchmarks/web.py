"""Measures the time from a change of state until the web board draws it, with a hundred sessions."""

from support.model_steps import bash, call, say
from support.world import World
from web import browsing

from .results import Figure, Heading, milliseconds

SESSIONS, TURNS = 100, 50
# The time of the first frame after each change of a row's status. A message posted in a frame arrives once it is drawn.
FRAME_RECORDER = """
window.drawn = [];
const statuses = new Map();
new MutationObserver(() => {
  for (const { dataset: { row, status } } of document.querySelectorAll(".row")) {
    if (statuses.get(row) === status) continue;
    statuses.set(row, status);
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => drawn.push([row, status, Date.now() / 1000]);
      port2.postMessage(null);
    });
  }
}).observe(document.body, { subtree: true, attributeFilter: ["data-status"] });
"""


def states():
    yield Heading("The web board")
    with World({}) as world, browsing.chromium() as browser:
        browsing.configure(world)
        agents = [browsing.stand_in(world, f"agent-{number}") for number in range(SESSIONS)]
        page = browsing.Board(browser, world).page
        page.locator(".row").nth(SESSIONS - 1).wait_for()
        page.evaluate(FRAME_RECORDER)
        prompt = world.play("asking", call(bash("touch made"), wait=0.3), say("done", wait=0.3))
        lags = []
        for agent in agents[:TURNS]:
            first = world.client.events()[-1]["id"]
            agent.send(prompt)
            world.client.wait(agent.name, until=["needs_input"])
            _until_drawn(page, agent, "needs_input")
            world.client.answer(agent.ask()["id"], "allow")
            world.client.wait(agent.name, until=["idle"])
            _until_drawn(page, agent, "idle")
            lags += _lags(world.client.events(since=first), page.evaluate("drawn.splice(0)"))
    yield Figure(f"state on the web board, {SESSIONS} sessions", "ms", lags, p95_at_most=100)


def _until_drawn(page, agent, status):
    page.evaluate(
        """async ([name, status]) => {
            const isLatest = () => drawn.findLast(([row]) => row === name)?.[1] === status;
            while (!isLatest()) await new Promise((resolve) => setTimeout(resolve, 100));
        }""",
        [agent.name, status],
    )


def _lags(events, drawn):
    for event in events:
        wanted = [event["session"], event["status"]]
        if event["state"] != event["previous"]:
            # The page's clock counts whole milliseconds.
            yield milliseconds(
                event["at"], next(at for *shown, at in drawn if shown == wanted and at > event["at"] - 0.001)
            )
