"""Goals keep an agent working until there is evidence that it is done.

- `goal.py` is the stored goal, and the changes that callers can make to it.
- `rules.py` decides after each step whether a goal is done, paused, held or due for another prompt.
- `prompts.py` writes those prompts.
- `feature.py` connects the rules to a session's outbox, checks, status and alerts.
- `operations.py`, `routes.py`, `serializers.py` and `plugin.py` expose goals to callers.
"""
