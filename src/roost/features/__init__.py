"""Automation that is built on sessions. Each feature is one folder, and `registry.py` lists them.

In a folder, `feature.py` is the pure state machine that the daemon steps, `operations.py` is what callers can do,
`routes.py` exposes that over HTTP, `serializers.py` builds the public JSON, and `plugin.py` registers all of it.
"""
