"""In a team, a coordinator delegates tasks to workers, for as long as it has its owner's authority.

- `team.py` and `task.py` are the stored state, and `actions.py` has the changes that callers can make to it.
- `progress.py` advances a task as its worker's turns go by.
- `mandate.py` decides when the coordinator has its owner's authority.
- `prompts.py` writes what the members are told.
- `feature.py` connects all that to the members' outboxes, checks and alerts.
- `team_operations.py`, `task_operations.py`, `routes.py`, `serializers.py` and `plugin.py` expose teams to callers.
"""
