"""How to run Codex in a rehearsal."""

from pathlib import Path

from roost.agents import json_fields, rehearsals
from roost.agents.codex import arguments, history, keybindings
from roost.agents.keymap import SettingsContext
from roost.core.signals import Json

_CONFIG = """\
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
_DISPLAY = (
    *("keymap", "vim_mode_default", "question_esc_back", "disable_paste_burst", "alternate_screen", "theme"),
    *("animations", "effects", "whimsy", "rendering", "raw_output_mode", "fullscreen_transcript", "show_tooltips"),
    *("collapse_turn_details", "status_line", "status_line_use_colors", "terminal_title", "sidebar_width_percent"),
)


class CodexRehearsal(rehearsals.Rehearsal):
    def set_up_home(self, home: Path, model_url: str) -> dict[str, str]:
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex" / "config.toml").write_text(_CONFIG.format(model_url=model_url))
        return {"SCRIPTED_KEY": "scripted"}

    def permission_call(self, command: str) -> Json:
        escalation = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        # Past this time Codex would leave the command running and go on.
        return {"name": "exec_command", "input": {"cmd": command, "yield_time_ms": 30_000, **escalation}}

    def copy_settings(self, user: SettingsContext, home: Path) -> list[str]:
        settings = json_fields.only(json_fields.table(keybindings.settings(user), "tui"), _DISPLAY)
        lines = [f"{arguments.setting(f'tui.{name}', value)[1]}\n" for name, value in settings.items()]
        file = home / history.CONFIG.default / "config.toml"
        file.write_text("".join(lines) + file.read_text("utf-8"), "utf-8")  # above the first table
        rehearsals.copy_themes(Path(keybindings.config_folder(user)), file.parent)
        return [f"tui.{name}" for name in settings]


REHEARSAL = CodexRehearsal()
