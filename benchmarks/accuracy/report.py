"""Formats the scenarios' outcomes as rows of a table."""

import textwrap
from dataclasses import dataclass

from ..results import Figure

_ROW = "{:<32}{:>14}{:>8}{:>17}{:>11}{:>13}{:>12}{:>10}"
_COLUMNS = ("held", "misled", "wrong state", "unknown", "false idles", "lag median", "lag p95")


@dataclass(frozen=True)
class Line:
    text: str
    is_missed: bool = False

    def row(self):
        return self.text + ("  MISSED" if self.is_missed else "")


def heading(title):
    return Line("\n" + _ROW.format(title, *_COLUMNS))


def summary(label, outcomes, observer, *, must_hold=False):
    scores = [outcome.scores[observer] for outcome in outcomes if observer in outcome.scores]
    if not scores:
        return Line(label)
    held, wrong = sum(score.is_held for score in scores), sum(score.wrong for score in scores)
    lags = Figure(label, "ms", [lag * 1000 for score in scores for lag in score.lags])
    cells = (
        f"{held}/{len(scores)} {held / len(scores):4.0%}",
        sum(score.misled for score in scores),
        f"{wrong:.1f} s {wrong / sum(score.seconds for score in scores):5.1%}",
        f"{sum(score.unknown for score in scores):.1f} s",
        sum(score.false_idles for score in scores),
        *((f"{lags.median:.0f} ms", f"{lags.p95:.0f} ms") if lags.samples else ("", "")),
    )
    return Line(_ROW.format(label, *cells), must_hold and held < len(scores))


def misses(label, outcomes, observer):
    for outcome in outcomes:
        if (score := outcome.scores.get(observer)) and not score.is_held:
            faults = dict.fromkeys(f"{fault.shown} for {fault.true}" for fault in score.faults)
            yield Line(f"{label} missed {outcome.scenario.name}: {', '.join(faults)}")


def broken_scenarios(outcomes, circumstance=""):
    for outcome in outcomes:
        if outcome.problem:
            yield Line(f"could not run {outcome.scenario.name}{circumstance}", is_missed=True)
            yield Line(textwrap.indent("\n".join(filter(str.strip, outcome.problem.split("\n"))), "    "))
