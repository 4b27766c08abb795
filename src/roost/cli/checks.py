"""Printing checks, as `doctor`, `alerts test` and `slack check` do."""

from __future__ import annotations

from roost.cli import output
from roost.cli.arguments import Exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from roost import views


def report(checks: list[views.Check], args: Namespace) -> int:
    if args.json:
        output.json(checks)
    else:
        rows = []
        for check in checks:
            rows.append((_verdict(check), check["name"], output.one_line(check["detail"], 500)))
            rows += [("", "", check["hint"])] if check["hint"] else []
        output.table((), rows)
    return Exit.DONE if all(check["ok"] for check in checks) else Exit.ERROR


def _verdict(check: views.Check) -> str:
    return "off" if check.get("off") else "ok" if check["ok"] else "failed"
