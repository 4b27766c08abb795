"""The Bash tool: asking whether a command may run, and running it."""

import contextlib
import json
from collections.abc import Callable

from .console import Console, Interrupted, Menu
from .hooks import Hooks
from .jobs import Command
from .records import Json, Records, new_id


class Tools:
    def __init__(self, console: Console, records: Records, hooks: Hooks, allowed: list[str]) -> None:
        self._console, self._records, self._hooks = console, records, hooks
        self._rules = set(allowed)
        self.background: dict[str, Json] = {}
        self.on_task_end: Callable[[str], None] = lambda id: None

    def use(self, call: Json) -> Json:
        """The call's result, for the model."""
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        if call["name"] != "Bash":
            return result | {"content": f"No such tool: {call['name']}", "is_error": True}
        command = call["input"]["command"]
        self._console.show("●", f"$ {command}")
        decision = None if self._rules & {"Bash", f"Bash({command})"} else self._ask(call)
        if decision is None or decision["behavior"] == "allow":
            result["content"] = self._run(call["input"])
        else:
            result |= {"content": decision.get("message", ""), "is_error": True}
        if decision:
            taken = {"type": "hook_permission_decision", "toolUseID": call["id"], "decision": decision["behavior"]}
            self._records.log("attachment", attachment=taken)
        return result

    def _ask(self, call: Json) -> Json | None:
        """A hook's decision, or None for the terminal's Yes. Both are asked at once, and the first answer wins."""
        hooks = self._hooks.start("PermissionRequest", tool_name=call["name"], tool_input=call["input"])
        for hook in hooks:
            self._console.start(hook)
        self._records.publish("waiting", waitingFor="permission prompt")
        heading = ["Bash command", "", *call["input"]["command"].split("\n"), "", "Do you want to proceed?"]
        menu = Menu(heading, ["Yes", "No"], numbered=True)
        self._console.offer(menu, unless=lambda: _decision(hooks))
        if not menu.is_open and menu.choice != "Yes":
            for hook in hooks:
                hook.cancel()
            raise Interrupted
        self._records.publish("busy")
        decision = _decision(hooks) if menu.is_open else None
        for update in (decision or {}).get("updatedPermissions", ()):
            self._rules |= {f"{rule['toolName']}({rule['ruleContent']})" for rule in update.get("rules", ())}
        return decision

    def _run(self, input: Json) -> str:
        command = Command(input["command"])
        if not input.get("run_in_background"):
            self._console.finish(command)
            return command.output.decode(errors="replace")
        id = new_id()
        self.background[id] = {"id": id, "type": "shell", "status": "running", "description": input.get("description")}
        self._console.start(command, then=lambda: self._ended(id))
        return f"Command running in background with ID: {id}"

    def _ended(self, id: str) -> None:
        del self.background[id]
        self.on_task_end(id)


def _decision(hooks: list[Command]) -> Json | None:
    """Any other reply leaves the prompt up."""
    for hook in hooks:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            decision: Json = json.loads(hook.output)["hookSpecificOutput"]["decision"]
            if decision["behavior"] in ("allow", "deny"):
                return decision
    return None
