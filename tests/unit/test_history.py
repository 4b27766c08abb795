"""A backlog gives the events, and the times, that it would have given live."""

from pytest import approx

from roost.core import signals as s
from roost.core.step import step
from support.scripted_session import LIMIT, Script, made, raised, report


def read_late(a, *timed):
    """Take one step, 100 seconds on, with signals at so many seconds from now."""
    start = a.now
    reports = [report(start + after, signal) for after, signal in (*timed, (100, s.Tick(LIMIT)))]
    taken = step(a.session, reports, start + 100, a.world)
    assert taken.session.since == [event.at for event in taken.events if event.kind == "state"][-1]
    return [
        (event.kind, event.state, approx(event.at - start, abs=0.3)) for event in taken.events if event.kind != "alert"
    ]


def test_turns_and_the_rests_between_them():
    assert read_late(
        Script().begin(),
        (8, s.TurnEnded("turn-1", "failed", error="server")),
        (30, s.Prompted("later", "again")),
        (35, s.TurnEnded("later", "finished")),
        (35, s.Activity("resting", 35)),
    ) == [("state", "failed", 8), ("state", "working", 30), ("state", "idle", 35)]


def test_a_turn_that_followed_at_once_has_no_rest_before_it():
    assert read_late(
        Script(),
        (5, s.Prompted("one", "first")),
        (8, s.TurnEnded("one", "finished")),
        (8.1, s.Prompted("two", "second")),
        (20, s.TurnEnded("two", "finished")),
        (20, s.Activity("resting", 20)),
    ) == [("state", "working", 5), ("state", "idle", 20)]


def test_an_ask_is_as_old_as_its_hook():
    assert read_late(Script(), (5, s.Prompted("one", "go")), (9, raised(made("Bash"))), (9, s.Activity("waiting"))) == [
        ("state", "working", 5),
        ("state", "needs_input", 9),
        ("ask", "open", 9),
    ]


def test_asks_that_came_and_went_count_as_waits():
    first, second = made("Edit"), made("Write")
    changes = read_late(
        Script().begin(),
        (5, s.ToolCalled("one", first)),
        (5, raised(first)),
        (25, s.ToolReturned("one")),
        (30, s.ToolCalled("two", second)),
        (30, raised(second)),
        (50, s.ToolReturned("two")),
        (60, s.TurnEnded("turn-1", "finished")),
        (60, s.Activity("resting", 60)),
    )
    assert [(state, at) for kind, state, at in changes if kind == "state"] == [
        ("needs_input", 5),
        ("working", 25),
        ("needs_input", 30),
        ("working", 50),
        ("idle", 60),
    ]


def test_an_ask_that_was_answered_in_the_terminal_stops_counting_as_a_wait():
    a = Script().begin().hear(s.ToolCalled("c", made("Bash")), raised(made("Bash")), s.Activity("waiting"))
    assert read_late(
        a, (4, s.ToolReturned("c")), (20, s.TurnEnded("turn-1", "finished")), (20, s.Activity("resting"))
    ) == [
        ("state", "working", 4),
        ("state", "idle", 20),
        ("ask", "terminal", 4),
    ]


def test_an_exit():
    assert read_late(Script().begin(), (7, s.Exited(137)))[0] == ("state", "exited", 7)


def test_an_exit_well_after_a_turn():
    timed = (3, s.TurnEnded("turn-1", "finished")), (40, s.Exited(143))
    assert read_late(Script().begin(), *timed) == [("state", "idle", 3), ("state", "exited", 40)]
