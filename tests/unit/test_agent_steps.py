"""The steps of Codex, Gemini CLI, opencode and Pi, from what the real CLIs recorded.

In each recording the first turn has two commands at once, one that fails, a to-do list, an edit and a subagent, as far
as the agent has those. In the second turn a command is denied.
"""

import json
import shutil
from copy import deepcopy
from pathlib import Path

import pytest

from roost import agents
from roost.agents import jsonl
from roost.agents.codex.steps import StepReader
from roost.agents.opencode import snapshot_diff
from roost.agents.protocol_agent import evidence_of
from roost.agents.redaction import Mask
from roost.core import signals as s
from roost.core import turn_steps
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.daemon.evidence import reports
from roost.system.clock import clock

RECORDINGS = Path(__file__).parent.parent / "recordings"
NO_PANE = 2**22 + 1


def entries(name):
    return [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]


def collected(agent, memory, hooks=()):
    return agents.AGENTS[agent].collector(memory, NO_PANE, 0.0).collect(hooks, clock.now())


def codex(tmp_path):
    def hook(name, **more):
        started = next(each for each in entries(name) if each["payload"].get("type") == "task_started")
        data = {"turn_id": started["payload"]["turn_id"], "transcript_path": str(RECORDINGS / f"{name}.jsonl"), **more}
        return s.Evidence(jsonl.time_of(started), s.Source.HOOK, data)

    hooks = [
        hook("steps/codex", hook_event_name="UserPromptSubmit", prompt="play:p", session_id="main"),
        hook("steps/codex-subagent", hook_event_name="SubagentStart", agent_id="c", agent_type="default"),
        hook("steps/codex-subagent", hook_event_name="UserPromptSubmit", agent_id="c", prompt="play:child"),
    ]
    evidence = collected("codex", {"home": ""}, hooks)
    ended_at = jsonl.time_of(entries("steps/codex-subagent")[-1])
    return [
        s.Evidence(ended_at, e.source, e.data) if e.data.get("type") == "side_turn_ended" else e
        for e in [*hooks, *evidence]
    ]


def gemini(tmp_path):
    main, child = entries("steps/gemini"), entries("steps/gemini-subagent")
    id, project = main[0]["sessionId"], tmp_path / ".gemini/tmp/a"
    (project / "chats" / id).mkdir(parents=True)
    (tmp_path / ".gemini/projects.json").write_text('{"projects": {"/work/a": "a"}}')
    shutil.copy(RECORDINGS / "steps/gemini.jsonl", project / "chats/session.jsonl")
    shutil.copy(RECORDINGS / "steps/gemini-subagent.jsonl", project / "chats" / id / f"{child[0]['sessionId']}.jsonl")
    prompts = [each for each in main if each.get("type") == "user" and "text" in each["content"][0]]
    log = [
        {"sessionId": id, "messageId": number, "message": each["content"][0]["text"], "timestamp": each["timestamp"]}
        for number, each in enumerate(prompts)
    ]
    (project / "logs.json").write_text(json.dumps(log))
    return collected("gemini", {"home": str(tmp_path), "folder": "/work/a", "id": id})


def opencode(tmp_path):
    """Poll at each moment at which something changed, and see each message as it was then."""
    recorded = entries("steps/opencode")
    main, child = (each["session"] for each in recorded if "session" in each)
    messages = [each for each in recorded if "info" in each]
    moments = sorted(set(snapshot_diff._times([messages])))
    differ, evidence = snapshot_diff.SnapshotDiffer(moments[0] - 1), []
    for at in moments:
        shown = {id: [] for id in (main["id"], child["id"])}
        for message in (each for each in messages if each["info"]["time"]["created"] <= at * 1000):
            shown[message["info"]["sessionID"]].append(snapshot_diff.trim(as_it_was(message, at * 1000)))
        busy = {id for id, own in shown.items() if own and own[-1]["info"].get("finish") != "stop"}
        children = {child["id"]: shown[child["id"]]} if shown[child["id"]] else {}
        snapshot = snapshot_diff.ServerSnapshot(
            at, busy, dict.fromkeys(children, child), [], {main["id"]: shown[main["id"]]}, subagent_messages=children
        )
        evidence += (evidence_of(record, when) for when, record in differ.diff(snapshot))
    return evidence


def as_it_was(message, at):
    info, parts = deepcopy(message["info"]), []
    if info["time"].get("completed", 0) > at:
        del info["time"]["completed"], info["finish"]
    for part in deepcopy(message["parts"]):
        state = part.get("state", part)
        if state.get("time", {}).get("end", 0) > at:
            del state["time"]["end"]
            state |= {"status": "running", "text": "half"}
        parts += [part] if state.get("time", {}).get("start", 0) <= at else []
    return {"info": info, "parts": parts}


def pi(tmp_path):
    return collected("pi", {"journal": str(RECORDINGS / "steps/pi.jsonl")})


class Played:
    def __init__(self, agent, evidence):
        self.facts, steps, self.activities, self.subagents = Facts("launch", 0.0), {}, [], set()
        for piece in sorted(evidence, key=lambda piece: piece.at):
            self.facts, _ = fold(self.facts, reports(agents.AGENTS[agent], [piece]))
            steps |= {(step.turn, step.id): step for step in self.facts.steps}
            self.activities += [call.summary] if (call := turn_steps.activity(self.facts)) else []
            self.subagents |= {(each.type, each.description) for each in turn_steps.running_subagents(self.facts)}
        self.steps = list(steps.values())

    def call(self, words):
        [found] = [step for step in self.steps if step.kind == "tool" and words in step.summary]
        return found


@pytest.fixture(params=[codex, gemini, opencode, pi])
def recording(request, tmp_path):
    return request.param.__name__, request.param(tmp_path)


def test_text_and_calls_are_in_order_in_their_turns(recording):
    played = Played(*recording)
    own = [step for step in played.steps if step.turn == 1 and not step.subagent and step.kind != "ask"]
    assert [step.summary for step in own if step.kind == "text"] == ["Looking first", "All done"]
    assert (own[0].kind, own[1], own[2], own[-1].kind) == ("text", played.call("slow"), played.call("fast"), "text")
    assert (played.call("touch never").turn, played.call("touch never").outcome) == (2, "denied")
    assert played.facts.model in ("scripted", "gemini-2.5-pro")
    assert turn_steps.activity(played.facts) is None


def test_a_command_has_its_outcome_its_output_and_its_own_duration(recording):
    played = Played(*recording)
    slow, fast, failed = map(played.call, ("echo slow", "echo fast", "exit 3"))
    assert [(step.outcome, step.output.split()[0]) for step in (slow, fast, failed)] == [
        ("ok", "slow"),
        ("ok", "fast"),
        ("error", "bad"),
    ]
    assert slow.summary in played.activities
    assert slow.ended_at - slow.started_at > 0.9
    assert fast.ended_at < slow.ended_at or recording[0] == "gemini"  # it saves the results of a reply together


def test_an_edit_has_its_lines(recording):
    [edit] = [step for step in Played(*recording).steps if step.tool in ("apply_patch", "replace", "edit")]
    assert (edit.outcome, edit.summary.endswith("f.txt"), edit.output) == ("ok", True, "")
    assert edit.detail.endswith("@@ -1,3 +1,3 @@\n one\n-two\n+2\n three")


@pytest.mark.parametrize(
    ("source", "subagent"),
    [(codex, ("default", "play:child")), (gemini, ("generalist", "play:child")), (opencode, ("general", "Side job"))],
)
def test_the_todo_list_and_a_subagents_steps(source, subagent, tmp_path):
    played = Played(source.__name__, source(tmp_path))
    assert [(item.text, item.status) for item in played.facts.todo] == [("Read", "completed"), ("Fix", "in_progress")]
    first, call, last, *_ = (step for step in played.steps if step.subagent)
    assert (first.summary, call.output, last.summary) == ("Child looks", "child", "Child done")
    assert (call.turn, call.subagent_type, call.summary in played.activities) == (1, subagent[0], True)
    assert (subagent in played.subagents, turn_steps.running_subagents(played.facts)) == (True, [])


def test_a_redacted_trace_has_the_same_steps_and_none_of_their_text(recording):
    name, evidence = recording
    mask = Mask()
    redacted = [
        s.Evidence(
            e.at, e.source, e.data if e.source is s.Source.PROCESS else agents.AGENTS[name].redact(e, mask), e.pid
        )
        for e in evidence
    ]
    text = json.dumps([piece.data for piece in redacted])
    assert [
        word for word in ("Looking", "echo", "slow", "three", "f.txt", "Fix", "Child", "play:") if word in text
    ] == []
    assert [(step.turn, step.kind, step.outcome) for step in Played(name, redacted).steps] == [
        (step.turn, step.kind, step.outcome) for step in Played(name, evidence).steps
    ]


def test_an_ask_belongs_to_the_call_that_raised_it_though_an_older_one_is_open(tmp_path):
    played = Played("pi", pi(tmp_path))
    [ask] = [step for step in played.steps if step.kind == "ask" and "fast" in step.summary]
    assert ask.call == played.call("fast").id


def test_a_command_that_codex_leaves_running_has_a_second_step_for_its_end(tmp_path):
    steps = [step for step in Played("codex", codex(tmp_path)).steps if "echo late" in step.summary]
    assert [(step.outcome, step.output) for step in steps] == [(None, "early\n[left running]"), ("ok", "early\nlate")]


def test_a_command_that_codex_only_waits_for_stays_one_step():
    recorded = [each for each in entries("steps/codex") if "early" in json.dumps(each)]
    poll = {"type": "function_call", "call_id": "poll", "name": "write_stdin", "arguments": '{"session_id": 1}'}
    recorded[2:2] = [{"payload": poll}, {"payload": {"type": "function_call_output", "call_id": "poll", "output": ""}}]
    reader = StepReader({})
    began, ended = (signal for entry in recorded for _, signal in reader.read(entry, 0.0))
    assert (ended.id, ended.outcome, ended.output) == (began.id, "ok", "early\nlate\n")
