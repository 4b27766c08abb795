"""Runs scenarios in parallel on one scratch machine, and scores each observer."""

import dataclasses
import json
import os
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support import programs
from support.world import World

from . import hooks_alone, screen_alone
from .clis import CLIS
from .recording import ModelLog
from .scenario_run import ScenarioRun
from .scenarios import Scenario
from .scoring import Score, score

ROOST, HOOKS, SCREEN = "roost", "hooks alone", "screen alone"
# Launches are most of the work, so the first ones are spread out.
STAGGER = 1.0


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    scores: dict[str, Score]  # by observer
    problem: str | None = None  # why the scenario could not be run


def run_scenarios(scenarios, at_once, switch=None):
    """Return each scenario's outcome. With a `switch`, one of roost's sources is off and the baselines do not run."""
    if missing := sorted({scenario.cli for scenario in scenarios} - programs.installed().keys()):
        raise SystemExit(f"not installed: {', '.join(missing)}. Run `make agents`, or choose with SCENARIOS")
    with World(programs.installed()) as world, ThreadPoolExecutor(at_once) as pool:
        for name in {scenario.cli for scenario in scenarios}:
            CLIS[name].set_up(world)
        if switch:
            switch.turn_off(world)
        world.client.daemon_start()
        log = ModelLog(world.root / "model.jsonl")

        def run_one(index, scenario):
            time.sleep(index * STAGGER if index < at_once else 0)
            return _outcome(world, log, scenario, switch)

        outcomes = list(pool.map(run_one, range(len(scenarios)), scenarios))
        _save_evidence(f"daemon-without-{switch.source}" if switch else "daemon", log=Path(world.paths.log).read_text())
        return outcomes


def _outcome(world, log, scenario, switch):
    name = scenario.name.replace("/", "-").replace("_", "-")
    run = ScenarioRun(world, log, CLIS[scenario.cli], name, with_baselines=switch is None)
    try:
        scenario.script(run)
        truth, claims = run.truth(), {ROOST: list(run.roost.claims)}
        trace = world.client.trace(name, redact=False)
        if switch:
            switch.prove_off(world, trace)
            seen = {}
        else:
            calls, frames = run.hook_calls(), list(run.screen_recorder.frames)
            claims[HOOKS] = hooks_alone.claims(scenario.cli, calls, frames)
            claims[SCREEN] = screen_alone.claims(scenario.cli, frames)
            seen = {"hooks": calls, "frames": frames}
        _save_evidence(
            f"{name}-without-{switch.source}" if switch else name, truth=truth, claims=claims, trace=trace, **seen
        )
        return Outcome(scenario, {observer: score(truth, said) for observer, said in claims.items()})
    except Exception:
        return Outcome(scenario, {}, traceback.format_exc(3))
    finally:
        run.close()


def _save_evidence(name, **evidence):
    if folder := os.environ.get("EVIDENCE"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{name}.json").write_text(json.dumps(evidence, default=dataclasses.asdict))
