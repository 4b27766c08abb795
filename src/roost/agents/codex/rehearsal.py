"""How to run Codex in a rehearsal."""

from pathlib import Path

from roost.agents import json_fields, rehearsals
from roost.agents.codex import arguments, history, keybindings
from roost.agents.keymap import SettingsContext
from roost.core.signals import Json

_DISPLAY = (
    *("keymap", "vim_mode_default", "question_esc_back", "disable_paste_burst", "alternate_screen", "theme"),
    *("animations", "effects", "whimsy", "rendering", "raw_output_mode", "fullscreen_transcript", "show_tooltips"),
    *("collapse_turn_details", "status_line", "status_line_use_colors", "terminal_title", "sidebar_width_percent"),
)


class CodexRehearsal(rehearsals.Rehearsal):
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
