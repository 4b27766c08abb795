"""Replaying a trace through the core. `roost/daemon/evidence.py` describes the format."""

from itertools import groupby

from roost import agents
from roost.core.facts import Facts
from roost.core.feature import World
from roost.core.session import Session, Spec, Terminal
from roost.core.signals import Evidence, Report, Source, Tick
from roost.core.step import step
from roost.daemon.evidence import reports

LINGER = 5.0


def replay(lines):
    """Every step that the daemon took, with its time in seconds from the launch.

    A trace from a daemon has a line for each deadline that changed something. For any other, they are simulated.
    """
    launch = lines[0]["data"]
    agent, start = agents.of(launch["agent"], launch.get("description")), launch["launched_at"]
    facts = Facts(launch["launch"], start, trusting=launch["trusting"], linked=agent.has_link)
    facts.patience = launch.get("patience", facts.patience)
    facts.awaits_prompt = launch.get("awaits_prompt", False)
    session = Session(Spec("", "replay", agent.name, "", (), start), Terminal(""), facts, start)
    time_passes = Tick(launch["background_limit"], launch.get("wall_offset", 0.0))
    deadline, has_ticks = None, launch.get("has_ticks", False)
    no_features = World([], {}, {})
    evidence_lines = (line for line in lines if line["src"] not in ("launch", "timeline"))
    batches = [(t, list(batch)) for t, batch in groupby(evidence_lines, key=lambda line: float(line["t"]))]
    for t, batch in batches if has_ticks else [*batches, (lines[-1]["t"] + LINGER, [])]:
        evidence = [
            Evidence(start + line.get("at", t), Source(line["src"]), line["data"], line.get("pid")) for line in batch
        ]
        while not has_ticks and deadline is not None and deadline < start + t:
            taken = step(session, [Report(deadline, Source.ROOST, time_passes)], deadline, no_features)
            yield deadline - start, taken
            session, deadline = taken.session, taken.deadline
        taken = step(
            session, [*reports(agent, evidence), Report(start + t, Source.ROOST, time_passes)], start + t, no_features
        )
        session, deadline = taken.session, taken.deadline
        yield t, taken
