"""`/roost`, and a team that is run from Slack."""

import psutil

from support.plays import THINKING, bash, call, gate, say, tool
from support.slack.room import Room
from support.slack.workspace import FRIEND
from support.world import Agent, until


def test_new_starts_agents_only_in_listed_folders_and_loosens_nothing(w, slack):
    with open(w.paths.config, "a") as settings:
        settings.write('[profiles.loose]\nagent = "claude"\nargs = "--permission-mode acceptEdits"\n')
    w.folder("work/api")
    (w.root / "work" / "way-out").symlink_to(w.folder("outside"))
    w.client.daemon_start()
    lobby = Room(slack, "C0GENERAL")
    assert "No sessions" in lobby.reply_to("ls")
    for place in (w.root / "outside", "work/../outside", "way-out", "nonesuch"):
        assert "is not a folder that Slack may start agents in" in lobby.reply_to(f"new {place}")
    for flag in ("--trust", "—dangerously-skip-permissions", "--profile loose"):
        assert "is not an option of this command" in lobby.reply_to(f"new api {flag}")
    assert "is a profile" in lobby.reply_to("new api --agent loose")
    assert w.client.ls() == []

    assert "<#C0001>" in lobby.reply_to(f"new api —name “shop” {w.play('p', say('Hello'))} it's  -- --prose")
    Room(slack, "C0001").post("Hello")
    assert "it's  -- --prose" in w.heard()
    assert Agent(w, "shop").folder == w.root / "work" / "api"
    assert "*shop* · idle (finished) · your move · <#C0001>" in lobby.reply_to("LS")
    assert "not linked to a session" in lobby.reply_to("stop")
    assert "exited" in lobby.reply_to("stop shop")
    assert "there is no command" in lobby.reply_to("&lt;!channel&gt;")
    assert "/roost share" in lobby.reply_to("")


def test_held_prompts_are_listed_released_cancelled_and_sent_again(stand_in, link):
    room = link(a := stand_in.claude())
    a.send(stand_in.play("p", THINKING))
    a.becomes("working")
    first, second = (a.send(text)["id"] for text in ("the heron", "the <!channel>"))
    room.reply_to("interrupt")
    room.shows(room.post("*a* ·"), "2 held for you")
    assert f"`{second}` queued (interrupted): the &lt;!channel&gt;" in room.reply_to("outbox")
    room.reply_to(f"outbox resume {first}")
    stand_in.hears("the heron")
    assert f"`{second}` cancelled" in room.reply_to("outbox cancel")
    room.reply_to(f"outbox retry {second}")
    stand_in.hears("the <!channel>")
    assert "Use: /roost outbox" in room.reply_to("outbox retry")


def test_a_goal_is_set_shown_in_the_status_and_resumed(w, link):
    room = link(a := w.claude())
    assert "begins with the word start" in room.reply_to("goal stop the leak")
    assert "active" in room.reply_to("goal start —check “test -e made” --max 1 Make it")
    room.shows(room.post("*a* ·"), "Goal: Make it · paused (cap) · 1 of 1")
    room.post("roost prompted the agent: goal")
    (a.folder / "made").touch()
    room.reply_to("goal resume --max 5")
    until(lambda: "· done" in room.reply_to("goal"))


def test_a_team_is_formed_and_run_from_slack(w, link):
    lead, worker = w.claude("lead", allow="Bash"), w.claude("worker", allow="Bash")
    office, desk = link(lead), link(worker)
    assert "*lead* coordinates worker" in office.reply_to("team create crew worker")
    release = w.play("release", call(tool("mcp__roost__team_release", task="worker")), say("All done"))
    job = w.play("job", call(bash(gate("job"))), say(f"Did it {release}"))
    office.say(w.play("p", call(tool("mcp__roost__team_send", worker="worker", text=job)), say("Delegated")))
    cards = [room.post("for *worker* · *running*") for room in (office, desk)]
    assert "*running*" in desk.reply_to("team")
    worker.open("job")
    office.post("All done")
    for room, card in zip((office, desk), cards, strict=True):
        room.shows(card, "*completed*")
        assert ("Did it" in card.shown, room.posts("for *worker*")) == (True, [card])

    office.reply_to(f"team send worker {w.play('own', say('Own report'))}")
    desk.post("*reported*")
    assert "tasks are still active" in office.reply_to("team close")
    assert "*cancelled*" in office.reply_to("team cancel worker")
    assert "is closed" in office.reply_to("team close")


def test_only_the_owners_prompt_gives_a_coordinator_its_turn(w, link):
    lead, _ = w.claude("lead", allow="Bash"), w.claude("worker")
    office, inside = link(lead), psutil.Process(lead["pid"]).environ()
    office.reply_to("team create crew --coordinator lead --worker worker")
    office.reply_to(f"share <@{FRIEND}|sam>")
    office.say(w.play("own", call(bash(gate("own"))), say("Over")))
    lead.enters("own")
    assert w.client.team("crew")["dispatches_left"] == 20
    office.say(w.play("other", call(bash(gate("other")))), user=FRIEND)
    lead.open("own")
    lead.enters("other")
    assert w.refusal("team", "send", "worker", "Do it", env=inside)["code"] == "owner_turn_required"
    assert w.refusal("slack", "link", "worker", env=inside)["code"] == "forbidden"
