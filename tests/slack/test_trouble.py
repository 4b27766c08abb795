"""Redeliveries, reconnections, limits, outages and crashes lose nothing and double nothing."""

from pathlib import Path

import pytest

from support.model_steps import bash, call, gate, say
from support.slack.channel_view import ChannelView
from support.slack.workspace import OWNER
from support.world import throughout, until


def failed(world):
    return [check["detail"] for check in world.client.doctor() if check["name"] == "slack" and not check["ok"]]


def is_told_once(world, text):
    until(lambda: any(text in detail for detail in failed(world)), lambda: failed(world))
    return (len(failed(world)), Path(world.paths.log).read_text().count(text)) == (1, 1)


def prompts(world):
    return [message["text"] for message in world.client.outbox("a", all=True)]


def reconnects(slack, cause):
    before = slack.connections
    cause()
    until(lambda: slack.connections > before and len(slack.sockets) == 1)


def test_a_redelivered_event_acts_once_also_after_a_restart(world, slack, link):
    room = link(world.claude())
    message = room.say(world.play("p", say("Once")))
    room.deliver(message, retry_attempt=1)
    room.post("Once")
    command = {"text": "help", "user_id": OWNER, "channel_id": room.id, "trigger_id": "same"}
    slack.envelope("slash_commands", command)
    until(lambda: slack.whispers)
    room.reply_to("ls")
    world.kill_daemon()
    reconnects(slack, world.client.daemon_start)
    room.deliver(message, retry_attempt=2)
    slack.envelope("slash_commands", command)
    room.say(world.play("q", say("Next")))
    room.post("Next")
    assert (prompts(world), len(room.posts("Once"))) == (["play:p", "play:q"], 1)
    assert sum("/roost help" in text for _, text in slack.whispers) == 1


def test_it_reconnects_when_asked_and_when_cut_off(world, slack, link):
    room = link(world.claude())
    until(lambda: slack.sockets)
    for name, cause in (("asked", slack.ask_to_reconnect), ("cut", slack.drop_connections)):
        reconnects(slack, cause)
        room.say(world.play(name, say(f"After {name}")))
        room.post(f"After {name}")
    assert failed(world) == []


def test_a_kill_between_event_and_answer_loses_nothing(world, slack, link):
    room = link(a := world.claude(allow="Bash"))
    parent = room.post("idle")
    asked = room.say(world.play("p", call(bash(gate("g"))), say("The answer")), thread=parent)
    a.enters("g")
    world.kill_daemon()
    a.open("g")
    a.sees("The answer")
    room.write(world.play("q", say("Second")), thread=parent)
    for number in range(20):
        room.write(f"chatter {number}", user="U0STRANGER")
    room.write(world.play("r", say("Third")))
    reconnects(slack, world.client.daemon_start)
    room.say(world.play("s", say("Fourth")))
    room.post("Fourth")
    room.reacts(asked, "inbox_tray", "eyes", "white_check_mark")
    answers = [(post.shown, post.thread) for post in room.posts()[1:]]
    assert answers == [("The answer", parent.ts), ("Second", parent.ts), ("Third", None), ("Fourth", None)]


def test_half_a_surrogate_pair_is_replaced_in_a_live_message_and_in_a_missed_one(world, slack, link):
    room = link(world.claude())
    room.reacts(room.say("live \ud83d"), "inbox_tray")
    room.write("missed \ude00 \U0001f600")
    reconnects(slack, slack.ask_to_reconnect)
    room.reacts(room.say("last"), "inbox_tray")
    assert prompts(world) == ["live \ufffd", "missed \ufffd \U0001f600", "last"]


def test_a_missed_reply_is_found_in_a_thread_of_any_age(world, slack, link):
    room = link(world.claude())
    parent = room.post("idle")
    until(lambda: slack.sockets)
    for number in range(40):
        room.write(f"chatter {number}", user="U0STRANGER")
    reconnects(slack, slack.ask_to_reconnect)
    room.reacts(room.say("first"), "inbox_tray")
    room.write("missed", thread=parent)
    reconnects(slack, slack.ask_to_reconnect)
    room.say("last")
    until(lambda: "last" in prompts(world))
    assert prompts(world) == ["first", "missed", "last"]


@pytest.mark.parametrize("fault", ["lost reply", "internal_error"])
def test_a_file_arrives_once_whatever_befalls_it(world, slack, link, fault):
    room = link(world.claude())
    slack.faults["files.completeUploadExternal"].append(fault)
    room.say(world.play("p", say("A paragraph.\n\n" * 2000)))
    room.say(world.play("q", say("Afterwards")))
    room.post("Afterwards")
    assert sum("files" in message.extra for message in room.channel.messages) == 1


def test_what_was_journaled_is_acted_on_after_a_kill_but_no_command_is_run_twice(world, slack, link):
    room = link(world.claude())
    until(lambda: slack.sockets)
    slack.faults["conversations.history"].append("hang")  # which keeps messages in the journal
    reconnects(slack, slack.ask_to_reconnect)
    until(lambda: not slack.faults["conversations.history"])
    room.channel.messages.remove(room.say(world.play("p", say("From the journal"))))
    slack.faults["chat.postEphemeral"].append("hang")
    room.reply_to("help")
    world.kill_daemon()
    world.client.daemon_start()
    room.post("From the journal")
    until(lambda: "roost stopped before it finished /roost help" in slack.whispers[-1][1])


@pytest.mark.parametrize("fault", ["429", "lost reply", "hang", "internal_error"])
def test_posts_arrive_once_and_in_order_whatever_befalls_one(world, slack, link, fault):
    room = link(a := world.claude())
    room.post("idle")
    slack.faults["chat.postMessage"].append(fault)
    for number in range(3):
        room.say(world.play(f"p{number}", say(f"Answer {number}")))
    if fault == "hang":
        room.post("Answer 0")
        a.becomes("idle", last_answer="Answer 2")  # a kill while a prompt is typed would leave that uncertain
        world.kill_daemon()
        world.client.daemon_start()
    room.post("Answer 2")
    assert [post.shown for post in room.posts("Answer")] == ["Answer 0", "Answer 1", "Answer 2"]


def test_a_missed_message_stays_ahead_while_the_history_is_slow_to_come(world, slack, link):
    room = link(world.claude())
    until(lambda: slack.sockets)
    room.write("first")
    slack.faults["conversations.history"] += ["429", "internal_error"]
    reconnects(slack, slack.ask_to_reconnect)
    room.say("second")
    until(lambda: len(prompts(world)) == 2)
    assert prompts(world) == ["first", "second"]


def test_a_file_or_a_history_that_never_comes_holds_a_channel_only_for_a_while(world, slack, link):
    room = link(world.claude())
    until(lambda: slack.sockets)
    slack.faults["conversations.history"] += ["internal_error"] * 100
    reconnects(slack, slack.ask_to_reconnect)
    room.say("next")
    until(lambda: prompts(world) == ["next"])
    room.say(
        "with a file",
        subtype="file_share",
        files=[room.file("a", b"") | {"url_private_download": slack.url + "/broken"}],
    )
    room.post("its file could not be fetched")


def test_a_refused_post_holds_up_neither_the_next_nor_the_archiving(world, slack, link):
    room = link(world.claude())
    parent = room.post("idle")
    slack.faults["chat.postMessage"].append("restricted_action_thread_locked")
    room.say(world.play("p", say("Out of the thread")), thread=parent)
    assert room.post("Out of the thread").thread is None
    slack.faults["chat.update"] += ["restricted_action"] * 100
    world.roost("rm", "--force", "a")
    until(lambda: room.channel.is_archived)


def test_an_outage_is_told_once_slows_no_session_and_merges_the_status_edits(world, slack, link):
    room = link(a := world.claude())
    status = room.post("idle (new)")
    slack.is_down = True
    slack.drop_connections()
    for number in range(3):
        assert a.answer_to(world.play(f"p{number}", say(f"Answer {number}"))) == f"Answer {number}"
    world.claude("b", options=["--slack"])
    room.write(world.play("q", say("Written meanwhile")))
    assert is_told_once(world, "Slack cannot be reached")
    assert world.json("slack", "ls")[0]["unposted"] == 7
    edits, slack.is_down = status.edits, False
    room.shows(status, "idle (finished)")
    assert status.edits <= edits + 2
    room.post("Written meanwhile")
    assert [post.shown for post in room.posts("Answer")] == ["Answer 0", "Answer 1", "Answer 2"]
    until(lambda: world.json("slack", "ls")[1]["channel"] and not failed(world))


def test_a_revoked_token_is_told_once_and_its_posts_wait_for_the_next(world, slack, link):
    room = link(a := world.claude())
    room.post("idle")
    slack.bot_token = "xoxb-next"
    room.say(world.play("p", say("Kept")))
    a.becomes("idle", "finished")
    throughout(lambda: is_told_once(world, "Slack refuses SLACK_BOT_TOKEN"), "it is told once", 2)
    slack.tokens.write_text(slack.tokens.read_text().replace("xoxb-test", "xoxb-next"))
    world.roost("slack", "check")
    room.post("Kept")
    stored = b"".join(path.read_bytes() for path in Path(world.paths.path).glob("[rd]*.*"))
    assert (failed(world), b"xoxb" in stored, b"xapp" in stored) == ([], False, False)


def test_an_archived_channel_is_told_once_and_its_posts_go_to_the_next(world, slack, link):
    room = link(a := world.claude())
    room.post("idle")
    room.channel.is_archived = True
    a.answer_to(world.play("p", say("Kept")))
    a.send(world.play("q", call(bash("touch made"))))
    throughout(lambda: is_told_once(world, "#roost-a, the channel of a, is archived"), "it is told once", 2)
    name = world.roost("slack", "link", "a").stdout.strip()
    new = ChannelView(slack, "C0002")
    new.post("Kept")
    new.click(new.card("Allow").buttons["Allow"])
    a.made("made")
    assert (name, OWNER in new.channel.members, failed(world)) == (f"#{new.channel.name}", True, [])
    taken = [check for check in world.client.doctor() if check["detail"] == f"#roost-a was taken, so a has {name}"]
    assert (len(taken), Path(world.paths.log).read_text().count("is taken")) == (1, 1)


def test_a_renamed_channel_goes_on_and_a_deleted_status_comes_back(world, slack, link):
    room = link(world.claude())
    room.channel.name = "renamed"
    room.channel.messages.remove(room.post("idle"))
    room.say(world.play("p", say("Still here")))
    room.post("Still here")
    room.post("idle (finished)")
    slack.faults["chat.postMessage"].append("invalid_blocks")
    room.say(world.play("q", say("Summed up")))
    assert "Slack refused the rest" in room.post("Summed up").shown
    assert world.client.slack_link("a")["channel"] == room.id
    world.roost("slack", "unlink", "a")
    until(lambda: room.channel.is_archived)
    assert world.refusal("slack", "unlink", "a")["code"] == "not_linked"
