"""How to run Claude Code in a rehearsal."""

from pathlib import Path

from roost.agents import config_files, json_fields, rehearsals
from roost.agents.claude import demo, history, keybindings
from roost.agents.keymap import SettingsContext
from roost.core.signals import Json

# Older releases keep these in `.claude.json`, beside the login, and newer ones in `settings.json`.
_DISPLAY = (
    *("axScreenReader", "editorMode", "vimInsertModeRemaps", "theme", "tui", "viewMode", "verbose", "language"),
    *("spinnerVerbs", "spinnerTipsEnabled", "prefersReducedMotion", "showTurnDuration", "showThinkingSummaries"),
    *("syntaxHighlightingDisabled", "terminalProgressBarEnabled", "promptSuggestionEnabled", "autoScrollEnabled"),
)
# The user's status line is a program, which must not be run. This one takes its place on the screen.
_STATUS_LINE = {"type": "command", "command": "echo a status line"}


class ClaudeRehearsal(rehearsals.Rehearsal):
    install_folders = (".local/bin", ".claude/local")
    display_variables = (
        *("CLAUDE_AX_SCREEN_READER", "CLAUDE_CODE_ACCESSIBILITY", "CLAUDE_CODE_NATIVE_CURSOR"),
        *("CLAUDE_CODE_NO_FLICKER", "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN", "CLAUDE_CODE_DISABLE_MOUSE"),
        *("CLAUDE_CODE_DISABLE_TERMINAL_TITLE", "CLAUDE_CODE_SYNTAX_HIGHLIGHT", "CLAUDE_CODE_TMUX_TRUECOLOR"),
    )

    def set_up_home(self, home: Path, model_url: str) -> dict[str, str]:
        keys = {"approved": ["scripted"], "rejected": []}
        config = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": keys}
        rehearsals.add_to_json(home / ".claude.json", config)
        return {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",  # otherwise it runs git to clone a marketplace
        }

    def quick_start(self, cache: Path) -> dict[str, str]:
        return rehearsals.bun_variables()

    def permission_arguments(self, folder: Path) -> list[str]:
        return list(demo.ASKING)

    def permission_call(self, command: str) -> Json:
        return {"name": "Bash", "input": {"command": f"/bin/sh -c '{command}'", "description": "Run a step"}}

    def copy_settings(self, user: SettingsContext, home: Path) -> list[str]:
        source, target = Path(keybindings.config_folder(user)), home / history.CONFIG.default
        state = (source if user.env.get(history.CONFIG.variable) else Path(user.home)) / ".claude.json"
        own = config_files.json_table(source / "settings.json")
        settings = json_fields.only(own, _DISPLAY)
        if variables := json_fields.only(json_fields.table(own, "env"), self.display_variables):
            settings["env"] = variables
        if line := json_fields.table(own, "statusLine"):
            settings["statusLine"] = json_fields.only(line, ("padding", "hideVimModeIndicator")) | _STATUS_LINE
        rehearsals.copy_themes(source, target)
        return [
            *rehearsals.copy_file(source / keybindings.FILE, target / keybindings.FILE),
            *rehearsals.add_to_json(home / state.name, json_fields.only(config_files.json_table(state), _DISPLAY)),
            *rehearsals.add_to_json(target / "settings.json", settings),
        ]


REHEARSAL = ClaudeRehearsal()
