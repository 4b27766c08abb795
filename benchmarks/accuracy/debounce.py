"""The post-processing that both baselines apply to their raw verdicts."""

import math
from itertools import groupby, pairwise


def debounced(verdicts, delays):
    """Report a state only once it has lasted for its delay. A verdict of None keeps the previous state."""
    known = (verdict for verdict in verdicts if verdict[1] is not None)
    changes = [next(same) for _, same in groupby(known, key=lambda verdict: verdict[1])]
    kept = []
    for (start, state), (end, _) in pairwise([*changes, (math.inf, None)]):
        if (believed := start + delays.get(state, 0)) < end:
            kept.append((believed, state))
    return kept


def with_process(claims, frames):
    """Override the claims for as long as the agent's process has exited or is suspended."""
    news = [(at, "claim", state) for at, state in claims] + [(frame.at, "process", frame.process) for frame in frames]
    latest, merged = {"claim": "starting", "process": None}, []
    for at, kind, state in sorted(news, key=lambda item: item[0]):
        latest[kind] = state
        merged.append((at, latest["process"] or latest["claim"]))
    return debounced(merged, {})
