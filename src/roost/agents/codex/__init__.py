"""Codex: its title says what, its hooks and rollout say why, and its screen says what a person is asked."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from roost.agents.base import Collector, Launch, Pick, Plan
from roost.agents.codex import arguments, history, hooks, keybindings, keystrokes, launch_plan, rollout, screen, title
from roost.agents.codex.collector import Rollouts
from roost.agents.keymap import Keymap, Setup
from roost.agents.readers import AgentWithReaders
from roost.agents.saved_conversations import Saved
from roost.agents.terminal_input import ENTER
from roost.core.requests import Answer
from roost.core.signals import Dialog, Json, Screen, Source

_REHEARSAL = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, daemon_updates = false }}
tui.screen_reader_detection_done = true
# Its sandbox would make a /tmp/.git while it runs, and every other scratch folder would seem to be in a repository.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


class Codex(AgentWithReaders):
    name = "codex"
    command = ("codex",)
    can = frozenset({"send", "answers", "errors", "asks", "interrupt", "commands", "tokens", "resume", "tools"})
    install = "npm install -g @openai/codex"
    tested_version = "0.177.3"
    markers = (
        "CODEX_CI",
        "CODEX_PERMISSION_PROFILE",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_SESSION_ID",
        "CODEX_THREAD_ID",
        "CODEX_TOOL_CALL_ID",
    )
    sources = (Source.STATUS,)
    late_sources = (Source.HOOK, Source.TRANSCRIPT)
    reads_title = reports_tools = refusal_ends_turn = ctrl_c_quits = True
    usual_keys = Keymap({"submit": (keystrokes.SAFE_SUBMIT,)})
    settings_variables = (history.VARIABLE,)
    readers = {Source.STATUS: title, Source.HOOK: hooks, Source.SCREEN: screen, Source.TRANSCRIPT: rollout}

    def prepare(self, launch: Launch) -> Plan:
        return launch_plan.plan(launch)

    def blame(self, last_lines: str) -> str | None:
        return launch_plan.blame(last_lines)

    def has_prompt(self, args: Sequence[str]) -> bool:
        return arguments.has_prompt(args)

    def inherited(self, args: Sequence[str]) -> list[str]:
        return arguments.limiting(args)

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex" / "config.toml").write_text(_REHEARSAL.format(model_url=model_url))
        return {"SCRIPTED_KEY": "scripted"}

    def conversations(self, env: Mapping[str, str], id_part: str) -> Iterator[Saved]:
        return history.conversations(env, id_part)

    def memory_of(self, conversation: Saved) -> Json:
        return {"home": conversation.config}

    def holders(self, conversation: Saved) -> Iterator[int]:
        return history.holders(conversation)

    def collector(self, memory: Json, pane_pid: int, launched_at: float) -> Collector:
        return Rollouts(memory, pane_pid, launched_at)

    def keymap(self, setup: Setup) -> Keymap:
        return keybindings.read(setup)

    def keystrokes(self, text: str, is_command: bool, submit: bytes = ENTER) -> Sequence[bytes]:
        return keystrokes.commanding(text, submit) if is_command else keystrokes.prompting(text, submit)

    def clearing_keys(self, screen: Screen, clear: bytes) -> bytes:
        return keystrokes.clearing(screen, clear)

    def pick(self, dialog: Dialog, answer: Answer) -> Pick | None:
        return keystrokes.pick(dialog, answer)


AGENT = Codex()
