"""`make bench ARGS="NAME..."`. Exits 1 when a figure misses its target."""

import argparse
import os
import platform
import sys

from support import programs

from . import chaos, cost, delivery, figure, lag, points, web

DEFAULT = {
    "states": lag.states,
    "asks": lag.asks,
    "send": delivery.send,
    "ls": cost.ls,
    "start": cost.start,
    "rest": cost.rest,
    "web": web.states,
}
BENCHMARKS = DEFAULT | {"soak": delivery.soak, "points": points.points, "chaos": chaos.chaos}


def main():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="With no name, all but soak, points and chaos run."
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(DEFAULT)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; there are {', '.join(BENCHMARKS)}")
    if "claude" not in programs.installed():
        parser.error("Claude Code is not installed: run `make agents`")

    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"{machine}, Python {platform.python_version()}\n\n{figure.HEADER}", flush=True)
    missed = False
    for name in names:
        for result in BENCHMARKS[name]():
            print(result.row(), flush=True)
            missed = missed or result.is_missed
    return int(missed)


sys.exit(main())
