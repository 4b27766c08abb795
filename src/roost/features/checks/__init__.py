"""Checks: the commands and conditions by which goals and tasks prove that work is done."""
