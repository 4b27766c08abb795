"""`roost alerts`: test the alert targets."""

from argparse import Namespace

from roost import Client
from roost.cli import diagnostics

VERBS = {"test": "send a test alert to every target, and report which accepted it"}


def test(client: Client, args: Namespace) -> int:
    return diagnostics.report_checks(client.test_alerts(), args)
