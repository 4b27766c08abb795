"""The accuracy benchmark stages a scenario and scores it."""

import pytest
from benchmarks.accuracy import scenarios
from benchmarks.accuracy.runner import HOOKS, ROOST, SCREEN, run_scenarios
from benchmarks.accuracy.scoring import Fault

pytestmark = pytest.mark.real_cli("claude")


def test_a_scenario_is_scored_for_each_observer():
    [outcome] = run_scenarios(scenarios.matching("claude/permission_then_long_tool"), at_once=1)
    assert outcome.problem is None
    assert Fault("working", "needs_input") in outcome.scores[HOOKS].faults  # no hook tells of the approval
    assert all(outcome.scores[observer].lags for observer in (ROOST, HOOKS, SCREEN))
