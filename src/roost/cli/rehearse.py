"""The output of `roost doctor --rehearse`: progress, and a report that is safe to paste into a public issue."""

import os
import sys
from collections.abc import Sequence
from dataclasses import asdict

from roost.cli import output
from roost.cli.arguments import ExitStatus
from roost.rehearsal import runner
from roost.version import VERSION


def run(names: Sequence[str], as_json: bool) -> int:
    def announce(name: str) -> None:
        if sys.stderr.isatty():
            output.say(f"Rehearsing {name} in a scratch home…")

    results = runner.run(names, os.environ, announce)
    machine, is_ok = runner.platform_info(), all(result.ok for result in results)
    if as_json:
        listed = [asdict(result) | {"ok": result.ok} for result in results]
        output.json({"ok": is_ok, "roost": VERSION, **machine, "agents": listed})
    else:
        tmux = machine["tmux"] or "missing"
        print(f"roost {VERSION}, Python {machine['python']}, tmux {tmux}, {machine['system']}\n")
        output.table(("AGENT", "VERSION", *map(str.upper, runner.STEPS), "TIME"), list(map(_row, results)))
        if notes := [note for result in results for note in _notes(result)]:
            print("", *notes, sep="\n")
    return ExitStatus.DONE if is_ok else ExitStatus.ERROR


def _row(result: runner.AgentReport) -> tuple[str, ...]:
    return (result.agent, result.version or "-", *(step.result for step in result.steps), f"{result.seconds:.0f} s")


def _notes(result: runner.AgentReport) -> list[str]:
    notes = [f"{step.name} failed: {step.problem}" for step in result.steps if step.problem]
    if result.version and result.version != result.tested_version:
        notes.append(f"roost was tested with {result.tested_version}")
    if result.settings:
        notes.append(f"copied {', '.join(result.settings)}")
    return [output.one_line(f"{result.agent}: {note}", 1000) for note in notes]
