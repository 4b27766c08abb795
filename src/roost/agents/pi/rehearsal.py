"""Pi in a rehearsal."""

from pathlib import Path

from roost.agents import rehearsals, settings_files
from roost.agents.keymaps import Setup
from roost.agents.pi import arguments, history, keymap
from roost.core.signals import Json

_DISPLAY = (
    *("theme", "tuiMode", "quietStartup", "hideThinkingBlock", "editorPaddingX", "outputPad", "terminal", "markdown"),
    *("doubleEscapeAction", "fullscreenScrollbar", "showHardwareCursor", "autocompleteMaxVisible"),
)


class PiRehearsal(rehearsals.Rehearsal):
    def quick_start(self, cache: Path) -> dict[str, str]:
        return rehearsals.on_node(cache)

    def asking_arguments(self, folder: Path) -> list[str]:
        return [f"{arguments.GATE}=bash"]

    def asking(self, command: str) -> Json:
        return {"name": "bash", "input": {"command": command}}

    def copy_settings(self, person: Setup, home: Path) -> list[str]:
        source, target = Path(keymap.config_folder(person)), home / history.DEFAULT
        settings = settings_files.only(settings_files.json_table(source / "settings.json"), _DISPLAY)
        rehearsals.copy_themes(source, target)
        return [
            *rehearsals.copy_file(source / keymap.FILE, target / keymap.FILE),
            *rehearsals.add_to_json(target / "settings.json", settings),
        ]


REHEARSAL = PiRehearsal()
