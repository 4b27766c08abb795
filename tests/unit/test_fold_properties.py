"""The fold's invariants, on real recordings whose signals are dropped, repeated, reordered and mixed with noise."""

import functools
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from roost import agents
from roost.core import signals as s
from roost.core.facts import Facts
from roost.core.fold import fold
from roost.core.status import RESTING, obstacle, status
from roost.daemon import evidence
from support import recordings
from support.scripted_session import LIMIT, made, raised, report

NAMES = sorted(path.stem for path in recordings.FOLDER.glob("*.jsonl"))
KEYS = st.sampled_from([None, "one", "two"])
CALLS = st.builds(made, st.sampled_from(["Bash", "Read", "Edit"]), subagent=st.sampled_from([None, "child"]))
NOISE = st.one_of(
    st.builds(s.Activity, st.sampled_from(["busy", "waiting", "resting"]), has_shells=st.booleans()),
    st.builds(s.Prompted, KEYS, st.sampled_from(["a", "b"]), st.booleans(), st.booleans()),
    st.builds(s.TurnEnded, KEYS, st.sampled_from(["finished", "failed", "interrupted"]), recorded=st.booleans()),
    st.builds(s.PromptQueued, st.sampled_from([1, -1]), st.sampled_from([None, "a"])),
    st.builds(s.Replied, KEYS, st.just("reply")),
    st.builds(s.ToolCalled, st.just("call"), CALLS),
    st.builds(
        s.StepBegan, KEYS, st.just("call"), st.just("Bash"), st.just("ls"), subagent=st.sampled_from([None, "child"])
    ),
    st.builds(s.StepEnded, st.just("call"), st.just("ok")),
    st.builds(raised, CALLS),
    st.sampled_from([s.Unreadable("torn"), s.WorkEnded("child"), s.Screen("unrecognised"), s.Exited(1)]),
)
many = settings(max_examples=settings().max_examples * 3)


@functools.cache
def lines_of(name):
    return recordings.launches(name)[0][1:]


@functools.cache
def recorded(name):
    lines = lines_of(name)
    pieces = (s.Evidence(line["at"], s.Source(line["src"]), line["data"], line["pid"]) for line in lines)
    return evidence.reports(agents.AGENTS["claude"], pieces)


@st.composite
def mangled(draw):
    reports = list(recorded(draw(st.sampled_from(NAMES))))
    for _ in range(draw(st.integers(0, 12))):
        source, target = (draw(st.integers(0, max(0, len(reports) - 1))) for _ in range(2))
        match draw(st.sampled_from(["drop", "repeat", "move", "noise"])) if reports else None:
            case "drop":
                del reports[source]
            case "repeat":
                reports.insert(target, reports[source])
            case "move":
                reports.insert(target, reports.pop(source))
            case "noise":
                reports.insert(target, report(reports[target].at, draw(NOISE)))
    return reports


def tick(at):
    return s.Report(at, s.Source.ROOST, s.Tick(LIMIT))


def history(reports):
    """The facts after each report, as a daemon that is keeping up would have them."""
    facts, now = Facts("launch", 0.0), 0.0
    for each in reports:
        now = max(now, each.at)
        facts, deadline = fold(facts, [each, tick(now)])
        assert deadline is None or deadline > now
        yield facts


def last(reports):
    return [Facts("launch", 0.0), *history(reports)][-1]


@many
@given(mangled())
def test_a_turn_ends_once_and_turns_are_numbered_without_gaps(reports):
    ended = {}
    for facts in history(reports):
        for turn in facts.recent:
            assert ended.setdefault(turn.number, turn.ended_at) == turn.ended_at
            assert turn.outcome is not None
        assert facts.turn is None or facts.turn.number == len(ended) + 1
    assert sorted(ended) == list(range(1, len(ended) + 1))


@many
@given(mangled())
def test_an_ended_ask_never_opens_again_and_nothing_is_typed_at_an_open_one(reports):
    gone = set()
    for facts in history(reports):
        assert not gone & {ask.id for ask in facts.open_asks}
        gone |= {ask.id for ask in facts.asks if not ask.is_open}
        if facts.activity_is("waiting") or any(ask.answer is None for ask in facts.open_asks):
            assert obstacle(facts) is not None


@many
@given(mangled(), mangled())
def test_an_exit_is_final(before, after):
    exited, _ = fold(last(before), [report(1000, s.Exited(0))])
    later, _ = fold(exited, [*after, tick(2000)])
    assert (status(later).state, later.turn, later.open_asks) == ("exited", None, [])
    assert later.last_turn == exited.last_turn
    assert not any(step.is_running for step in later.steps)


@many
@given(mangled(), mangled())
def test_a_launch_that_a_restart_ends_neither_goes_on_nor_exits(before, after):
    if (facts := last(before)).exit or facts.stopping:
        return
    ending, _ = fold(facts, [report(1000, s.Did("restart"))])
    later, _ = fold(ending, [*after, report(2000, s.Exited(1)), tick(2000)])
    assert (status(later).reason, later.turn, later.open_asks) == ("restarting", None, [])
    assert later.last_turn == ending.last_turn
    assert status(fold(later, [report(2001, s.Did("end_restart"))])[0]).state == "exited"


@many
@given(mangled(), mangled())
def test_another_process_changes_nothing(own, foreign):
    facts, _ = fold(last(own), [report(0, s.Identified(1))])
    assert fold(facts, [replace(each, pid=2) for each in foreign]) == fold(facts, [])


@many
@given(mangled())
def test_whatever_came_before_a_rest_that_holds_is_believed(reports):
    rest = [
        report(1000, s.Suspended(False)),
        report(1000, s.Screen("composer")),
        report(1000, s.Activity("resting", 1)),
    ]
    facts, _ = fold(last(reports), [*rest, tick(1000), tick(1010), tick(1020)])
    hidden = [ask for ask in facts.open_asks if ask.visible_at is None]
    assert status(facts).state in (*RESTING, "exited") or hidden


@many
@given(mangled())
def test_the_fold_leaves_its_input_alone(reports):
    facts = last(reports[: len(reports) // 2])
    before = repr(facts)
    fold(facts, [*reports[len(reports) // 2 :], tick(1000)])
    assert repr(facts) == before


@given(st.sampled_from(NAMES))
def test_a_backlog_folds_to_the_same_answers(name):
    def answers(snapshots):
        turns = {turn.number: turn for facts in snapshots for turn in facts.recent}
        return [turn.answer for turn in turns.values() if turn.answer]

    live = [*history([*recorded(name), tick(1000)])]
    backlog = [fold(Facts("launch", 0.0), [*recorded(name)[:count]])[0] for count in range(len(recorded(name)) + 1)]
    assert answers([*backlog, fold(backlog[-1], [tick(1000)])[0]]) == answers(live)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "type", "text"]), inner),
    max_leaves=5,
)


@many
@given(st.data())
def test_the_adapter_reads_and_redacts_evidence_of_any_shape(data):
    def doctored(value):
        if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 3)) == 0:
            return data.draw(JSON)
        return with_one_doctored(value)

    def with_one_doctored(value):
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[key] = doctored(value[key])
        return value

    trace = lines_of(data.draw(st.sampled_from([name for name in NAMES if name.startswith(("ask", "bg"))])))
    line = data.draw(st.sampled_from([line for line in trace if line["src"] in ("hook", "status", "transcript")]))
    piece, claude = s.Evidence(1, s.Source(line["src"]), with_one_doctored(line["data"])), agents.AGENTS["claude"]
    facts, _ = fold(Facts("launch", 0.0), [*evidence.reports(claude, [piece]), tick(2)])
    assert status(facts).rule
    assert claude.redact(piece, agents.redaction.Mask()).keys() == piece.data.keys()
