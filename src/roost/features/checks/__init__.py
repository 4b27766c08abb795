"""Checks are the shell commands by which goals and tasks prove that work is done.

- `conditions.py` defines a condition, the effect that runs its check, and the result.
- `plugin.py` runs the command.
- `api.py` has their forms in requests and responses.
"""
