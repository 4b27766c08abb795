"""Automation that is built on sessions. Each feature is one folder, and `registry.py` lists them."""
