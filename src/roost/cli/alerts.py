"""`roost alerts`: test the alert targets."""

from __future__ import annotations

from roost.cli import diagnostics

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from roost import Client

VERBS = {"test": "send a test alert to every target, and report which accepted it"}


def test(client: Client, args: Namespace) -> int:
    return diagnostics.report_checks(client.test_alerts(), args)
