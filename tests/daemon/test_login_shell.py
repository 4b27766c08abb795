"""What a launch from the board is given."""

import asyncio
import shutil

import pytest

from roost.errors import RoostError
from roost.system import shells

RC = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}


@pytest.fixture
def environment(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TMUX_TMPDIR", str(tmp_path))
    for name in ("ZDOTDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    # Or fish starts a job that reads every manual page.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)

    def of(shell, files):
        if not all(map(shutil.which, RC)):
            pytest.skip("bash, zsh and fish are not all installed")
        monkeypatch.setenv("SHELL", shutil.which(shell))
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        return asyncio.run(shells.login_environment())

    return of


def test_what_only_an_interactive_shell_sets_is_there(environment):
    assert environment("sh", {".profile": "case $- in *i*) export MINE='é\n=';; esac"})["MINE"] == "é\n="


def test_a_shell_that_becomes_something_else_when_interactive_is_asked_again(environment):
    assert environment("sh", {".profile": "export MINE=1; case $- in *i*) exec true;; esac"})["MINE"] == "1"


def test_a_profile_that_fails_is_quoted(environment):
    with pytest.raises(RoostError, match="login shell: no such theme"):
        environment("sh", {".profile": "echo no such theme >&2; exec false"})


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize(
    "ending",
    [
        "exec /bin/sh",
        "command exec /bin/sh",
        "true && exec no-such-multiplexer attach",
        "exec tmux new-session -A -s main",
        "false || /bin/sh; exit",
        "exec 3>&1; exec 3>&-; read answer; set -o noclobber",
    ],
)
def test_exports_outlast_however_the_file_ends(environment, shell, ending):
    guard = "case $- in *i*) ;; *) return ;; esac; [ $TERM = dumb ] && return"
    env = environment(shell, {RC[shell]: f"{guard}\nexport MINE=1\n{ending}"})
    assert env["MINE"] == "1" and not [name for name in env if name.startswith(("_ROOST", "TMUX", "ZDOTDIR"))]


@pytest.mark.parametrize("shell", RC)
def test_a_file_that_starts_tmux_unless_it_is_in_one_is_read_to_its_end(environment, shell):
    assert environment(shell, {RC[shell]: 'test -z "$TMUX" && exec tmux\nexport MINE=1'})["MINE"] == "1"


@pytest.mark.parametrize(("first", "second"), [("bash", "fish"), ("bash", "zsh"), ("zsh", "fish"), ("fish", "bash")])
def test_the_shell_that_takes_over_adds_its_own_exports(environment, first, second):
    interactive = "status is-interactive" if second == "fish" else "[[ $- == *i* ]]"
    files = {
        RC[first]: f'export FIRST=1\nexport PATH="/first:$PATH"\ntest -z "$BASH_EXECUTION_STRING" && exec {second}',
        RC[second]: f"{interactive} && export SECOND=2",
    }
    env = environment(first, files)
    assert (env["FIRST"], env["SECOND"], env["PATH"].split(":")[0]) == ("1", "2", "/first")


@pytest.mark.parametrize("shell", RC)
def test_exports_behind_tests_for_a_terminal_are_there(environment, shell):
    guard = "test -t 0 && test -t 1 && test -t 2 && tty -s"
    env = environment(shell, {RC[shell]: f'seq 100000\n{guard} && export MINE=1 GPG_TTY="$(tty)"'})
    assert env["MINE"] == "1" and "GPG_TTY" not in env


@pytest.mark.parametrize("second", RC)
def test_a_shell_that_is_started_without_exec_adds_its_own_exports(environment, second):
    files = {".bash_profile": f"export FIRST=1; [ -t 0 ] && {second}; exit", RC[second]: "test -t 0 && export SECOND=2"}
    env = environment("bash", files)
    assert (env["FIRST"], env["SECOND"]) == ("1", "2")


@pytest.mark.parametrize(("shell", "read"), [("bash", "read -s"), ("bash", "read -n 1"), ("zsh", "read -k 1")])
def test_a_question_gets_no_text_for_an_answer(environment, shell, read):
    env = environment(shell, {RC[shell]: f"{read} one; {read} two </dev/tty; export TYPED=$one$two"})
    assert env["TYPED"].strip("\x04") == ""


def test_a_shell_that_takes_over_and_does_not_want_to_exit_is_not_waited_for(environment):
    zshrc = "trap '' HUP; setopt ignoreeof; ignore() { }; zle -N ignore; bindkey '^D' ignore"
    assert environment("bash", {".bashrc": "zsh; export AFTER=1", ".zshrc": zshrc})["AFTER"] == "1"


def test_a_program_that_takes_every_key_gets_none_and_is_hung_up_on(environment, tmp_path):
    env = environment("bash", {".bashrc": "export MINE=1; stty raw; exec cat >~/keys"})
    assert env["MINE"] == "1" and (tmp_path / "keys").read_bytes() == b""


def test_bash_reads_its_profile_and_its_bashrc_once_each(environment):
    for profile in ("export SEEN=p", "export SEEN=p; . ~/.bashrc"):
        assert environment("bash", {".bash_profile": profile, ".bashrc": "SEEN=${SEEN}r"})["SEEN"] == "pr"


def test_zsh_s_files_are_found_where_zshenv_says(environment):
    files = {".zshenv": "export ZDOTDIR=~/.config/zsh", ".config/zsh/.zshrc": "export MINE=1; exec true"}
    env = environment("zsh", files)
    assert env["MINE"] == "1" and env["ZDOTDIR"].endswith(".config/zsh")


def test_a_file_that_hangs_is_given_up_on(environment, monkeypatch):
    monkeypatch.setattr(shells, "TIMEOUT", 3)
    assert environment("bash", {".bash_profile": "export MINE=1", ".bashrc": "sleep 170"})["MINE"] == "1"
