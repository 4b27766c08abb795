"""The tools: asking whether a command may run and running it, and asking the user a question."""

import contextlib
import json
from collections.abc import Callable

from .console import Console, Interrupted, OptionMenu
from .jobs import Hooks, ShellCommand
from .records import AgentFiles, Json, new_id


class Tools:
    def __init__(self, console: Console, records: AgentFiles, hooks: Hooks, allowed: list[str]) -> None:
        self._console, self._records, self._hooks = console, records, hooks
        self._rules = set(allowed)
        self.background: dict[str, Json] = {}
        self.on_task_end: Callable[[str], None] = lambda id: None

    def use(self, call: Json) -> Json:
        """The call's result, for the model."""
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        if not (tool := {"Bash": self._bash, "AskUserQuestion": self._question}.get(call["name"])):
            return result | {"content": f"No such tool: {call['name']}", "is_error": True}
        decision, carry_out = tool(call)
        if decision is None or decision["behavior"] == "allow":
            result |= carry_out()
        else:
            result |= {"content": decision.get("message", ""), "is_error": True}
        if decision:
            taken = {"type": "hook_permission_decision", "toolUseID": call["id"], "decision": decision["behavior"]}
            self._records.log("attachment", attachment=taken)
            if decision.get("interrupt"):
                raise Interrupted
        return result

    def _bash(self, call: Json) -> tuple[Json | None, Callable[[], Json]]:
        command = call["input"]["command"]
        self._console.show("●", f"$ {command}")
        menu = OptionMenu(
            ["Bash command", "", *command.split("\n"), "", "Do you want to proceed?"], ["Yes", "No"], numbered=True
        )
        is_allowed = self._rules & {"Bash", f"Bash({command})"}
        return None if is_allowed else self._ask(call, menu, refusal="No"), lambda: self._run(call)

    def _question(self, call: Json) -> tuple[Json | None, Callable[[], Json]]:
        asked, own_words = call["input"]["questions"][0], "Type something else"
        menu = OptionMenu([asked["question"], ""], [*(o["label"] for o in asked["options"]), own_words], numbered=True)
        decision = self._ask(call, menu, refusal=own_words)

        def answer() -> Json:
            said = decision["updatedInput"]["answers"][asked["question"]] if decision else menu.choice
            self._console.show("●", f"{asked['question']} → {said}")
            return {"content": f"The user answered: {said}"}

        return decision, answer

    def _ask(self, call: Json, menu: OptionMenu, refusal: str) -> Json | None:
        """A hook's decision, or None for the terminal's consent. Both are asked at once, and the first answer wins."""
        hooks = self._hooks.start("PermissionRequest", tool_name=call["name"], tool_input=call["input"])
        for hook in hooks:
            self._console.start(hook)
        self._records.publish("waiting", waitingFor="permission prompt" if call["name"] == "Bash" else "input needed")
        self._console.offer(menu, unless=lambda: _decision(hooks))
        if not menu.is_open and menu.choice in (None, refusal):
            for hook in hooks:
                hook.cancel()
            raise Interrupted
        self._records.publish("busy")
        decision = _decision(hooks) if menu.is_open else None
        for update in (decision or {}).get("updatedPermissions", ()):
            self._rules |= {f"{rule['toolName']}({rule['ruleContent']})" for rule in update.get("rules", ())}
        return decision

    def _run(self, call: Json) -> Json:
        input = call["input"]
        self._records.log("call-started", toolUseId=call["id"])
        command = ShellCommand(input["command"])
        if not input.get("run_in_background"):
            self._console.finish(command)
            status, output = command.process.returncode, command.output.decode(errors="replace")
            return {"content": f"Exit code {status}\n{output}" if status else output, "is_error": bool(status)}
        id = new_id()
        self.background[id] = {"id": id, "type": "shell", "status": "running", "description": input.get("description")}
        self._console.start(command, then=lambda: self._ended(id))
        return {"content": f"Command running in background with ID: {id}"}

    def _ended(self, id: str) -> None:
        del self.background[id]
        self.on_task_end(id)


def _decision(hooks: list[ShellCommand]) -> Json | None:
    """Any other reply leaves the prompt up."""
    for hook in hooks:
        with contextlib.suppress(ValueError, KeyError, TypeError):
            decision: Json = json.loads(hook.output)["hookSpecificOutput"]["decision"]
            if decision["behavior"] in ("allow", "deny"):
                return decision
    return None
