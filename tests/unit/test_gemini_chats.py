"""Following Gemini CLI through its saved conversations, in orders that the real one cannot be made to keep."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from roost import agents
from roost.agents.base import Launch
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.daemon import evidence
from roost.system.clock import clock

GEMINI = agents.AGENTS["gemini"]
NO_PANE = 2**22 + 1


class Folder:
    """The files of one folder, written as Gemini writes them, and a launch whose first conversation is `ours`."""

    def __init__(self, home):
        self.project, self.log = home / ".gemini/tmp/project", []
        (self.project / "chats").mkdir(parents=True)
        (home / ".gemini/projects.json").write_text(json.dumps({"projects": {"/work": "project"}}, indent=2))
        self.memory = {"home": str(home), "folder": "/work", "id": "ours"}
        self.time, self.launched_at, self.heard = time.time() - 10, clock.now() - 11, []
        self.create("ours", "theirs")

    def stamp(self):
        self.time += 0.01
        return datetime.fromtimestamp(self.time, UTC).isoformat()

    def append(self, conversation, *entries):
        with (self.project / f"chats/session-{conversation}.jsonl").open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def create(self, *conversations):
        for id in conversations:
            self.append(id, {"sessionId": id, "startTime": self.stamp()})

    def enter(self, process, text):
        self.log.append({"sessionId": process, "messageId": len(self.log), "message": text, "timestamp": self.stamp()})
        (self.project / "logs.json").write_text(json.dumps(self.log))

    def load(self, conversation):
        self.append(conversation, {"$set": {"sessionId": conversation}}, {"$set": {"lastUpdated": self.stamp()}})

    def exchange(self, conversation, text):
        prompt = {"id": f"p{self.time}", "timestamp": self.stamp(), "type": "user", "content": [{"text": text}]}
        reply = {"id": "r", "timestamp": self.stamp(), "type": "gemini", "content": f"in {conversation}", "model": "m"}
        self.append(conversation, prompt, reply)

    def collect(self):
        """Each time by a new daemon."""
        collector = GEMINI.collector(self.memory, NO_PANE, self.launched_at)
        self.heard += collector.collect([], clock.now())
        self.memory = json.loads(json.dumps(collector.memory()))
        return fold(Facts("launch", self.launched_at), evidence.reports(GEMINI, self.heard))[0]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def said(facts):
    return [(turn.prompts[0].text, turn.answer) for turn in facts.turns]


@pytest.mark.parametrize("order", [("ours", "theirs"), ("theirs", "ours")])
def test_two_that_are_cleared_and_given_the_same_prompt_at_once_are_told_apart(folder, order):
    for process in order:
        folder.enter(process, "/clear")
    folder.create(*(f"{process}-2" for process in order))
    for process in order:
        folder.enter(process, "a secret")
    for process in reversed(order):
        folder.exchange(f"{process}-2", "a secret")
    for facts in (folder.collect(), folder.collect()):
        assert (facts.conversation, said(facts)) == ("ours-2", [("a secret", "in ours-2")])
    redacted = [GEMINI.redact(piece, Mask()) for piece in folder.heard if piece.source is s.Source.TRANSCRIPT]
    assert "secret" not in json.dumps([folder.memory, redacted])


def test_the_next_prompt_corrects_a_wrong_match(folder):
    folder.enter("ours", "/clear")
    folder.create("a-stranger", "ours-2")
    folder.enter("ours", "hello")
    folder.exchange("ours-2", "hello")
    assert folder.collect().conversation == "ours-2"


def test_a_list_that_was_closed_with_no_choice_takes_no_conversation_of_a_neighbour(folder):
    folder.enter("ours", "/resume")
    folder.create("picked", "launched")
    folder.enter("theirs", "/resume")
    folder.load("picked")
    folder.load("launched")
    command = [sys.executable, "-c", "input()", "--resume", "launched"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL):
        assert folder.collect().conversation == "ours"


def test_nothing_is_missed_while_the_log_is_being_rewritten(folder):
    folder.enter("ours", "hello")
    folder.exchange("ours", "hello")
    (folder.project / "logs.json").write_text("[{")
    assert said(folder.collect()) == []
    folder.enter("theirs", "other")
    assert said(folder.collect()) == [("hello", "in ours")]


def test_what_was_said_before_the_launch_is_history(folder):
    folder.enter("ours", "hello")
    folder.exchange("ours", "hello")
    folder.launched_at = clock.now() - 5
    assert said(folder.collect()) == []


def test_a_turn_that_began_while_the_daemon_was_away_is_not_ended_by_the_title_from_before(folder):
    ready = s.Evidence(folder.launched_at, s.Source.STATUS, {"title": "◇  Ready (work)"})
    folder.heard.append(ready)
    folder.enter("ours", "hello")
    folder.exchange("ours", "hello")
    facts, _ = fold(folder.collect(), [s.Report(clock.now(), s.Source.ROOST, s.Tick(2700))])
    assert facts.turn is not None


def test_a_resume_has_the_first_config_folder_and_none_of_the_flags_that_chose_a_conversation(tmp_path):
    env = {"HOME": "/home", "GEMINI_CLI_HOME": "/second"}
    launch = Launch(("gemini",), ("--resume", "latest", "-m", "pro"), "/work", env, tmp_path, "", "tmux")
    first = GEMINI.prepare(launch)
    again = GEMINI.prepare(replace(launch, env={"HOME": "/home"}, conversation="id", previous_memory=first.memory))
    assert first.argv == ["gemini", *launch.args]
    assert (again.argv, again.env) == (["gemini", "--resume", "id", "-m", "pro"], {"GEMINI_CLI_HOME": "/second"})


def test_a_session_that_it_starts_gets_its_limits():
    args = ["--sandbox", "-m", "pro", "--approval-mode", "plan", "--policy=/rules", "-i", "hello"]
    assert GEMINI.inherited_args(args) == ["--sandbox", "--approval-mode", "plan", "--policy=/rules"]


def test_a_copy_of_its_description_still_reads_its_conversations(folder):
    copy = agents.of("gemini", 'command = "my-gemini"')
    assert copy.collector(folder.memory, NO_PANE, folder.launched_at).collect([], clock.now())


def test_a_prompt_to_a_process_that_resumed_our_first_conversation_does_not_take_us_back_there(folder):
    folder.enter("ours", "/clear")
    folder.create("ours-2")
    folder.load("ours")
    folder.enter("ours", "hello")
    folder.exchange("ours", "hello")
    facts = folder.collect()
    assert (facts.conversation, said(facts)) == ("ours-2", [])
