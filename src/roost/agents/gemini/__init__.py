"""Gemini CLI. All that roost knows of it in use is in its description, which a person can copy and change."""

import json
from collections.abc import Sequence
from pathlib import Path

from roost.agents.described import Described
from roost.agents.flags import by_flag

_FILE = Path(__file__).with_name("gemini.toml")


class Gemini(Described):
    markers = ("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH")
    patience = 4.0  # on a busy machine it takes over 20 s to draw

    def __init__(self) -> None:
        super().__init__("gemini", _FILE.read_text("utf-8"), str(_FILE))
        self.description = None  # so that running sessions get the rules of a newer roost

    def has_prompt(self, args: Sequence[str]) -> bool:
        """It is what a resume leaves out."""
        resume = self.rules.resume
        assert resume
        return any(flag is None or flag in resume.drop for flag, _ in by_flag(args, resume.switches))

    def rehearse(self, home: Path, model_url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},  # otherwise it asks a model which model to use
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        (home / ".gemini").mkdir(exist_ok=True)
        (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        return {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": model_url}


AGENT = Gemini()
