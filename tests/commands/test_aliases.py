"""An agent whose command is an alias or a function in the person's shell."""

import shutil
from pathlib import Path

import psutil
import pytest

from support.model_steps import say
from support.world import Agent, is_running, until

NOISE = "echo Welcome; export ANTHROPIC_BASE_URL=http://127.0.0.1:1"
FUNCTION = """
place=~/local
prepare() { export MARK="it's set"; }
claude() { prepare; exec "$place/claude" "$@"; }
"""
ALIAS = """export PATH=~/local/bin:$PATH
alias claude="MARK=\\"it's set\\" real-claude"
"""
FISH = """
if status is-interactive
    set place ~/local
    function prepare; set -gx MARK "it's set"; end
    function claude; prepare; $place/claude $argv; end
end
"""
CONFIG = ".config/fish/config.fish"
SET_UPS = {
    "bash alias": ("bash", {".bashrc": f"{NOISE}\n{ALIAS}\nexec fish"}),
    "bash function": ("bash", {".bashrc": f". /usr/share/bash-completion/bash_completion\n{FUNCTION}"}),
    "zsh alias": ("zsh", {".zshrc": f"{NOISE}\n{ALIAS}\nexec tmux"}),
    "zsh function": ("zsh", {".zshrc": f"autoload -Uz compinit; compinit -u\n{FUNCTION}"}),
    "fish function": ("fish", {CONFIG: f"{NOISE}\n{FISH}"}),
    "fish file": (
        "fish",
        {".config/fish/functions/claude.fish": FISH.replace("set place ~/local", "").replace("$place", "~/local")},
    ),
    "fish after bash": ("bash", {".bashrc": "exec fish", CONFIG: 'alias claude "MARK=\\"it\'s set\\" ~/local/claude"'}),
}


def set_up(world, name):
    shell, files = SET_UPS[name]
    if not all(map(shutil.which, ("zsh", "fish"))):
        pytest.skip("zsh and fish are not both installed")
    program = (world.bin / "claude").rename(world.folder("home/local") / "claude")
    (world.folder("home/local/bin") / "real-claude").symlink_to(program)
    world.folder("home/.local/share/fish/generated_completions")  # or fish starts a job that reads every manual page
    world.env["SHELL"] = shutil.which(shell)
    for path, text in files.items():
        (world.home / path).parent.mkdir(parents=True, exist_ok=True)
        (world.home / path).write_text(text + "\n")


@pytest.mark.parametrize("name", SET_UPS)
def test_it_launches_with_the_caller_s_environment_and_stops(world, name):
    set_up(world, name)
    a = world.claude("a", allow="it's $HOME; *")
    assert a.answer_to(world.play("p", say("Arrived"))) == "Arrived"
    process = psutil.Process(a["pid"])
    assert process.environ()["MARK"] == "it's set" and "place" not in process.environ()
    assert process.cmdline()[-1] == "it's $HOME; *" and "Welcome" not in a.screen()
    assert list(Path(world.paths.launches).glob("*/alias")) == []
    world.roost("stop", "a")
    until(lambda: not is_running(process))


@pytest.mark.parametrize(
    ("shell", "file", "text", "mark"),
    [
        ("bash", ".bashrc", 'shopt -s nullglob; mine() { MARK=a$(echo /no*ne) claude "$@"; }', "a"),
        ("zsh", ".zshrc", 'setopt shwordsplit; run="env MARK=split claude"; mine() { $run "$@"; }', "split"),
        ("bash", ".bashrc", "alias mine='MARK=loop roost new . --'", None),
        ("zsh", ".zshrc", 'mine() { MARK=loop roost new . -- "$@"; }', None),
        ("fish", CONFIG, "alias mine 'MARK=loop roost new . --'", None),
    ],
)
def test_it_runs_with_the_shell_s_options_unless_it_would_run_roost(world, shell, file, text, mark):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    world.folder("home/.local/share/fish/generated_completions")
    world.env["SHELL"] = shutil.which(shell)
    world.write(file, text)
    world.configure('[profiles.mine]\nagent = "claude"\ncommand = ["mine"]')
    started = world.json("new", str(world.folder("work")), "--profile", "mine", "--trust", status=0 if mark else 1)
    if mark:
        assert psutil.Process(started["pid"]).environ()["MARK"] == mark
    else:
        assert started["error"]["code"] == "agent_missing"


def test_a_program_on_path_wins_over_an_alias(world):
    world.env["SHELL"] = shutil.which("bash")
    world.write(".bashrc", "alias claude='MARK=alias claude'")
    assert "MARK" not in psutil.Process(world.claude("a")["pid"]).environ()


@pytest.mark.real_cli("claude")
def test_the_real_agent_is_listed_launched_and_resumed(world):
    set_up(world, "zsh alias")
    assert next(check for check in world.client.doctor() if check["name"] == "claude")["ok"]
    world.claude("a").answer_to(world.play("p", say("Arrived")))
    world.roost("stop", "a")
    world.roost("resume", "a")
    assert Agent(world, "a").answer_to(world.play("q", say("Again"))) == "Again"


def test_one_that_no_shell_has_is_missing(world):
    set_up(world, "bash alias")
    assert world.refusal("new", str(world.root), "--agent", "codex")["code"] == "agent_missing"
