"""Records two times for each change of state: when the agent revealed it, and when a client of roost received it."""

import contextlib
import json
import shlex
import threading
import time

from support.world import until

HOOKS = {"busy": "UserPromptSubmit", "waiting": "PermissionRequest", "idle": "Stop"}
# The times come from the agent's own timestamps, so polling only has to be fast enough not to miss a status.
POLL = 0.02


class AgentRecorder:
    """Reads the agent's status file and installs its own hooks. Nothing here comes from roost."""

    def __init__(self, world):
        self._statuses, self._marks = world.home / ".claude" / "sessions", world.folder("marks")
        self._stamps = set()

    @property
    def settings(self):
        def marking(event):
            handler = {"type": "command", "command": f"echo >{shlex.quote(str(self._marks / event))}"}
            # roost delays an ask that a hook could decide. An asynchronous hook cannot decide one.
            return [{"hooks": [handler | {"async": event == "PermissionRequest"}]}]

        return {"hooks": {event: marking(event) for event in HOOKS.values()}}

    @contextlib.contextmanager
    def watching(self, pid):
        over = threading.Event()
        thread = threading.Thread(target=self._watch, args=(self._statuses / f"{pid}.json", over))
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def first_reported(self, status, after):
        """Return when the agent first revealed a status, by a hook or in its status file."""
        hooked = (self._marks / HOOKS[status]).stat().st_mtime
        assert hooked > after, f"the {HOOKS[status]} hook did not run"
        return min([hooked, *(at for said, at in self._stamps.copy() if said == status and at > after)])

    def _watch(self, path, over):
        while not over.wait(POLL):
            with contextlib.suppress(OSError, ValueError, KeyError):  # it is rewritten in place
                record = json.loads(path.read_text())
                self._stamps.add((record["status"], record["statusUpdatedAt"] / 1000))


class EventRecorder:
    """Records when each of one session's events arrives, until the session is removed."""

    def __init__(self, client, name):
        self._name, self._arrivals = name, []
        since = client.events()[-1]["id"]
        events = client.follow(since=since, kinds=("state", "ask", "removed"))
        threading.Thread(target=self._follow, args=(events,), daemon=True).start()

    def arrival_time(self, kind, state, after):
        def arrival():
            wanted = (at for at, event in self._arrivals if (event["kind"], event["state"]) == (kind, state))
            return next((at for at in wanted if at > after), None)

        return until(arrival, f"the event {kind} {state}")

    def states(self, after):
        return [event["state"] for at, event in self._arrivals if event["kind"] == "state" and at > after]

    def _follow(self, events):
        for event in (event for event in events if event["session"] == self._name):
            if event["kind"] == "removed":
                return
            self._arrivals.append((time.time(), event))
