"""Gemini CLI in a rehearsal."""

from pathlib import Path

from roost.agents import rehearsals, settings_files, shapes
from roost.agents.gemini import keymap
from roost.agents.keymaps import Setup
from roost.core.signals import Json


class GeminiRehearsal(rehearsals.Rehearsal):
    def quick_start(self, cache: Path) -> dict[str, str]:
        return rehearsals.on_node(cache)

    def asking(self, command: str) -> Json:
        return {"name": "run_shell_command", "input": {"command": command}}

    def copy_settings(self, person: Setup, home: Path) -> list[str]:
        source, target = Path(keymap.config_folder(person)), home / ".gemini"
        own = settings_files.json_table(source / "settings.json", comments=True)
        tables = {
            "ui": shapes.table(own, "ui"),
            "general": settings_files.only(shapes.table(own, "general"), ["vimMode"]),
        }
        rehearsals.add_to_json(target / "settings.json", tables)
        names = [f"{table}.{name}" for table, settings in tables.items() for name in settings]
        return [*rehearsals.copy_file(source / keymap.FILE, target / keymap.FILE), *names]


REHEARSAL = GeminiRehearsal()
