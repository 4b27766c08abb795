"""The recordings of Claude Code in tests/recordings, as the traces that a daemon would have made of them.

They were taken with every hook registered and without the transcript's content. So hooks that roost does not
register are dropped, and those about tools stand in for the transcript's entries.
"""

import json
from pathlib import Path

from roost import agents
from roost.agents.claude import hooks, status_file
from roost.core.requests import Answer
from roost.core.signals import Answered, ChannelClosed, Evidence, Exited, Source, Suspended
from roost.core.text import short_id
from roost.daemon import evidence
from support.traces import replay

FOLDER = Path(__file__).parent.parent / "recordings" / "claude"
TRANSCRIPT_LAG = 0.12
LAUNCH = {"agent": "claude", "launch": "recorded", "launched_at": 0.0, "trusting": False, "background_limit": 2700}


def launches(name, without=()):
    """One trace for each time that the agent was launched in the recording."""
    traces = [Conversion()]
    for line in map(json.loads, (FOLDER / f"{name}.jsonl").read_text().splitlines()):
        if line["src"] == "process" and "spawn" in line["data"] and traces[-1].lines:
            traces.append(Conversion(line["t"]))
        getattr(traces[-1], line["src"], lambda *_: None)(
            line["t"] - traces[-1].start, line["data"], line.get("env", {})
        )
    return [trace.finished(without) for trace in traces]


def steps(trace):
    return [(t, event) for t, step in replay(trace) for event in step.events if event.kind != "alert"]


def states(trace):
    return [evidence.label(event) for _, event in steps(trace) if event.kind == "state"]


def timeline(name, without=()):
    """In the notation of timelines.txt."""

    def word(t, event):
        if event.kind == "state":
            return f"{evidence.label(event)}@{t:.1f}"
        return f"+{event.reason}" if event.state == "open" else f"-{event.state}"

    return " | ".join(" ".join(word(*step) for step in steps(trace)) for trace in launches(name, without))


class Conversion:
    def __init__(self, start=0.0):
        self.start, self.lines, self.requests, self.decided = start, [], [], {}
        self.said_goodbye, self.batch, self.calls, self.returned = False, 0, [], set()

    def finished(self, without):
        lines = sorted((line for line in self.lines if line["src"] not in without), key=lambda line: line["t"])
        return [{"t": 0.0, "src": "launch", "data": LAUNCH}, *lines]

    def add(self, t, src, data, pid=None, lag=0.0):
        self.lines.append({"t": t + lag, "at": t, "src": src, "data": data, "pid": pid and int(pid)})

    def own(self, t, signal, source=Source.PROCESS):
        self.add(t, source.value, evidence.own(signal, t).data)

    def status(self, t, data, env):
        if "file" not in data:  # else it was torn or deleted, which the collector passes over
            self.add(t, "status", {key: data[key] for key in status_file.KEPT_KEYS if key in data}, data.get("pid"))

    def screen(self, t, data, env):
        self.add(t, "screen", {"text": data if isinstance(data, str) else "\n".join(data["lines"])})

    def process(self, t, data, env):
        if data.get("pane_dead"):  # tmux often had no status yet, where roost's wrapper has
            killed = data["signal"] and 128 + int(data["signal"])
            self.own(t, Exited(killed or int(data["status"] or not self.said_goodbye)))
        elif any(state.startswith("T") for _, _, state, _ in data.get("tree", ())):
            self.own(t, Suspended(True))
        elif data.get("signal") == "SIGCONT":
            self.own(t, Suspended(False))

    def hook(self, t, data, env):
        event = data["hook_event_name"]
        self.said_goodbye = self.said_goodbye or data.get("reason") == "prompt_input_exit"
        if event in hooks.DECISION_EVENTS:
            data = data | {"channel": f"channel-{len(self.requests)}"}
            self.requests.append((t, data))
        if event in hooks.OBSERVED_EVENTS + hooks.DECISION_EVENTS:
            self.add(t, "hook", data, env.get("CLAUDE_PID"))
        elif event == "PreToolUse" and (not self.lines or env.get("CLAUDE_PID") in (None, self.pid())):
            block = {
                "type": "tool_use",
                "id": data["tool_use_id"],
                "name": data["tool_name"],
                "input": data["tool_input"],
            }
            self.calls.append(data)
            self.entry(t, data, type="assistant", message={"id": f"batch-{self.batch}", "content": [block]})
        elif event in ("PostToolUse", "PostToolBatch"):
            self.batch += event == "PostToolBatch"
            for call in data.get("tool_calls", [data]):
                self.result(t, data, call["tool_use_id"])

    def pid(self):
        return next((str(line["pid"]) for line in self.lines if line["pid"]), None)

    def result(self, t, data, id):
        if id not in self.returned:
            self.returned.add(id)
            if decision := self.decided.get(id):
                self.entry(t, data, type="attachment", attachment={"toolUseID": id, "decision": decision})
            self.entry(t, data, type="user", message={"content": [{"type": "tool_result", "tool_use_id": id}]})

    def entry(self, t, hook, **entry):
        ids = {"promptId": hook.get("prompt_id"), "agentId": hook.get("agent_id")}
        self.add(t, "transcript", entry | ids, lag=TRANSCRIPT_LAG)

    def reply(self, t, data, env):
        if "request" not in data or data["request"] >= len(self.requests):
            return
        raised_at, request = self.requests[data["request"]]
        output = data.get("body", {}).get("hookSpecificOutput", {})
        decision = output.get("decision", {"behavior": "allow"} if output else {})
        needs_input = request.get("tool_name") in ("AskUserQuestion", "ExitPlanMode") and "updatedInput" not in decision
        if (verb := decision.get("behavior")) in ("allow", "deny"):
            [raised] = agents.AGENTS["claude"].read(Evidence(raised_at, Source.HOOK, request))
            ask = short_id("recorded", raised.channel, raised_at)
            self.own(t, Answered(ask, Answer(verb)), Source.ROOST)
            calls = [call for call in self.calls if call["tool_input"] == request.get("tool_input")] or self.calls
            if not (needs_input and verb == "allow"):  # which the agent silently ignores
                self.decided[calls[-1]["tool_use_id"]] = verb
        self.own(t + 0.005, ChannelClosed(request["channel"]))
