"""Ways to take one source of evidence from roost with no help from roost, each with the proof that it is gone."""

import shlex
import subprocess
import sys
from pathlib import Path


class Switch:
    source = ""  # as a trace names it
    scenarios = "claude/*"

    def turn_off(self, world):
        raise NotImplementedError

    def prove_off(self, world, trace):
        """roost may note that the source is missing, and nothing else."""
        heard = [line["data"] for line in trace if line["src"] == self.source and "problem" not in line["data"]]
        assert not heard, f"roost still has the source {self.source}: {heard[0]}"


class Hooks(Switch):
    """Claude Code never gets roost's plugin. The person's own hooks, which some scenarios need, still run."""

    source = "hook"

    def turn_off(self, world):
        _wrap(world, "claude", '[ "$1" = --plugin-dir ] && shift 2')


class Status(Switch):
    """A file stands where Claude Code would make the folder of status files."""

    source = "status"

    def turn_off(self, world):
        (world.folder("home/.claude") / "sessions").touch()


class Transcript(Switch):
    """Claude Code is told to save none."""

    source = "transcript"

    def turn_off(self, world):
        world.env["CLAUDE_CODE_SKIP_PROMPT_HISTORY"] = "1"


class Screen(Switch):
    """The daemon's tmux cannot capture a pane. The script has a tmux of its own."""

    source = "screen"

    def turn_off(self, world):
        _wrap(world, "tmux", 'case " $* " in *" capture-pane "*) echo "cannot capture" >&2; exit 1; esac')


class Process(Switch):
    """The daemon may not look at other processes. The exit status, which the pane's shell writes, remains."""

    source = "process"
    # Those in which a process ends, stops or has company.
    scenarios = (
        "claude/plain_turn,claude/killed,claude/quits,claude/stopped_by_signal,claude/ctrl_z,"
        "claude/nested_agent,claude/two_in_one_folder"
    )

    def turn_off(self, world):
        command = [sys.executable, "-P", Path(__file__).with_name("daemon_without_proc.py"), world.root / "denied"]
        subprocess.run(command, env=world.env, stdout=subprocess.PIPE, start_new_session=True, check=True)

    def prove_off(self, world, trace):
        assert (world.root / "denied").exists(), "no probe of the daemon's was denied"
        assert not any("Suspended" in line["data"] for line in trace if line["src"] == self.source), "a probe worked"


def _wrap(world, program, before):
    real = shlex.quote(str((world.bin / program).resolve()))
    world.script(program, f'{before}\nexec {real} "$@"')


SWITCHES = {switch.source: switch for switch in (Hooks(), Status(), Transcript(), Screen(), Process())}
