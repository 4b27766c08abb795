"""GitHub. `access` loads the rest only when there is something to ask, since httpx is slow to load."""
