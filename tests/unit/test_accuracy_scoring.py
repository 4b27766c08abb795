"""How the accuracy benchmark scores an observer."""

import pytest
from benchmarks.accuracy import report
from benchmarks.accuracy.runner import Outcome
from benchmarks.accuracy.scenarios import ALL
from benchmarks.accuracy.scoring import Fault, score
from benchmarks.accuracy.truth import Phase, Truth

TURN = Truth((Phase("idle", 0, 0), Phase("working", 10, 11), Phase("idle", 20, 21)), end=30)


def turn(*claims):
    return score(TURN, [(-1, "idle"), *claims])


def test_either_state_is_right_between_cause_and_proof_and_lag_runs_from_the_cause():
    scored = turn((10.5, "working"), (20.25, "idle"))
    assert (scored.is_held, scored.wrong, scored.false_idles, scored.lags) == (True, 0, 0, (0.5, 0.25))
    assert scored.seconds == 30


@pytest.mark.parametrize(("at", "faults", "false_idles"), [(12.5, (), 0), (13.5, (Fault("working", "idle"),), 1)])
def test_lateness_is_wrong_time_and_a_miss_only_past_the_grace(at, faults, false_idles):
    scored = turn((at, "working"), (20, "idle"))
    assert (scored.faults, scored.wrong, scored.false_idles) == (faults, at - 11, false_idles)


@pytest.mark.parametrize("at", [11.5, 15])
def test_a_flicker_is_a_miss_even_within_the_grace(at):
    scored = turn((10, "working"), (at, "idle"), (at + 0.25, "working"), (20, "idle"))
    assert (scored.faults, scored.wrong, scored.false_idles) == ((Fault("working", "idle"),), 0.25, 1)


def test_trailing_through_a_brief_state_is_no_flicker():
    brief = Truth((Phase("idle", 0, 0), Phase("working", 10, 10), Phase("idle", 10.25, 10.25)), end=20)
    scored = score(brief, [(0, "idle"), (10.5, "working"), (11, "idle")])
    assert (scored.is_held, scored.wrong) == (True, 0.75)


def test_a_third_state_on_the_way_is_wrong_time_and_no_miss():
    scored = turn((10, "working"), (20.5, "failed"), (21.5, "idle"))
    assert (scored.is_held, scored.wrong) == (True, 1)


def test_an_observer_that_never_changes_earns_no_lag():
    scored = turn()
    assert (scored.is_held, scored.wrong, scored.lags) == (False, 9, ())


def test_unknown_is_a_miss_that_misleads_nobody():
    scored = turn((10, "unknown"), (20, "idle"))
    assert (scored.is_held, scored.misled, scored.wrong, scored.unknown) == (False, False, 0, 10)
    assert score(TURN, []).unknown == 30


@pytest.mark.parametrize(("claim", "is_held"), [("unknown", True), ("needs_input", True), ("working", False)])
def test_any_call_for_a_person_fits_a_suspended_agent(claim, is_held):
    assert score(Truth((Phase("suspended", 0, 0),), end=5), [(0, claim)]).is_held == is_held


def test_a_miss_of_roosts_and_a_scenario_that_was_not_staged_fail_the_run():
    outcomes = [Outcome(ALL[0], {"roost": turn()}), Outcome(ALL[1], {}, "no such key")]
    assert report.summary("all", outcomes, "roost", must_hold=True).is_missed
    assert not report.summary("all", outcomes, "roost").is_missed
    assert [line.row() for line in report.misses("roost", outcomes, "roost")] == [
        f"roost missed {ALL[0].name}: idle for working"
    ]
    assert [line.row() for line in report.broken_scenarios(outcomes) if line.is_missed] == [
        f"could not run {ALL[1].name}  MISSED"
    ]
