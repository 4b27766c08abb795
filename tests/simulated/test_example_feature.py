"""The worked example in the contributor's guide, run as it is written there."""

import importlib
import re
import sys
from pathlib import Path

import pytest

from roost import features
from roost.serve import process

GUIDE = Path(__file__).parents[2] / "docs" / "contributing.md"


@pytest.fixture
def gates(sim, tmp_path, monkeypatch):
    for name, source in re.findall(r"(?ms)^`features/(gates/\w+\.py)`.*?```python\n(.*?)```", GUIDE.read_text()):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    monkeypatch.setattr(features, "__path__", [*features.__path__, str(tmp_path)])
    plugin = importlib.import_module("roost.features.gates.plugin").PLUGIN
    monkeypatch.setattr(process, "PLUGINS", (plugin, *process.PLUGINS))
    sim.restart_daemon()
    yield
    for name in [name for name in sys.modules if name.startswith("roost.features.gates")]:
        del sys.modules[name]


def test_a_gate_holds_prompts_until_its_command_succeeds(sim, gates):
    a = sim.agent()
    sim.client._api.call("POST", "/sessions/a/gate", {"command": "echo >>tries; test -e up"})
    a.send("Migrate the database")
    sim.advance(100)
    assert (sim.client.show("a")["hold"]["reason"], a.prompts) == ("gate", [])
    assert ("gate" in sim.roost("outbox", "a").stdout, len((a.folder / "tries").read_text())) == (True, 4)

    sim.restart_daemon()
    sim.advance(60)
    assert a.prompts == []
    (a.folder / "up").touch()
    a.hears("Migrate the database")
    assert sim.client.show("a")["hold"] is None
