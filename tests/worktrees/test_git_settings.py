"""Filters and strict settings that work in the person's checkout work in every git command of roost's."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from roost.system import git_environment
from support.projects import Checkout, new_checkout

STRICT = """
[safe]
bareRepository = explicit
[user]
useConfigOnly = true
[core]
autocrlf = input
safecrlf = true
splitIndex = true
quotePath = true
pager = false
[commit]
gpgsign = true
[gpg]
program = false
[color]
ui = always
diff = always
[diff]
external = false
noprefix = true
suppressBlankEmpty = true
[log]
showSignature = true
decorate = full
[i18n]
logOutputEncoding = UTF-16
[status]
showUntrackedFiles = no
branch = true
[submodule]
recurse = true
"""


def sh(world, folder, command):
    identity = {f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    subprocess.run(["sh", "-ec", command], cwd=folder, env=world.env | identity, check=True)


def worktree(world, folder):
    return Checkout(world.json("new", str(folder), "--name", "a", "--trust", "--worktree")["folder"])


def restart_from_elsewhere(world):
    """As a service manager starts it, with nothing of the person's shell."""
    elsewhere = {"PATH": f"{world.bin}:/usr/bin:/bin", "CIPHER_KEY": ""}
    world.roost("daemon", "stop")
    world.roost("daemon", "start", env=elsewhere)


@pytest.fixture
def filtered(world):
    """A repository with a filter that is not on the daemon's PATH, and that needs a secret."""
    world.roost("daemon", "start")
    program = world.script("cipher", '[ "$CIPHER_KEY" = heron-secret ] && exec tr a-z n-za-m')
    program.rename(world.folder("tools") / "cipher")
    world.env |= {"PATH": f"{world.root}/tools:{world.env['PATH']}", "CIPHER_KEY": "heron-secret"}
    repo = new_checkout(world.root / "shop")
    for key, value in (("smudge", "cipher"), ("clean", "cipher"), ("required", "true")):
        repo.git("config", f"filter.cipher.{key}", value)
    sh(world, repo.path, "echo '*.txt filter=cipher' > .gitattributes; echo one > a.txt; git add .; git commit -m A")
    worktree(world, repo.path).write("a.txt", "two\n")
    return repo


@pytest.mark.parametrize("since", ["nothing", "a restart", "an exit and a restart"])
def test_a_filter_works_whoever_started_the_daemon_and_its_secret_is_not_stored(world, filtered, since):
    if "exit" in since:
        world.roost("stop", "a")
        (world.home / ".profile").write_text("export CIPHER_KEY=heron-secret\n")
    if "restart" in since:
        restart_from_elsewhere(world)
    assert world.client.show("a")["changes"]["uncommitted"] == ["a.txt"] and "+gjb" in world.client.diff("a")["text"]
    files = (path for path in Path(world.paths.path).rglob("*") if path.is_file())
    assert [path for path in files if b"heron-secret" in path.read_bytes()] == []
    assert filtered.git("show", f"{world.client.rm('a', force=True)['saved']['ref']}:a.txt") == "gjb"


def test_show_says_why_git_cannot_tell_and_rm_loses_nothing(world, filtered):
    (world.root / "tools/cipher").unlink()
    shown = world.roost("show", "a").stdout
    assert all(part in shown for part in ("roost-a", "uncommitted", "unpushed", "not known", "cipher"))
    assert world.refusal("rm", "a", "--force")["code"] == "git_failed"
    shutil.rmtree(world.client.show("a")["folder"])
    assert "does not exist" in world.client.show("a")["changes_problem"]


@pytest.mark.parametrize("named", ["shop", "shop.git"])
def test_strict_settings(world, named):
    repo = new_checkout(world.root / "shop")
    repo.commit("a.txt", "one\n\ntwo\n")
    repo.git("clone", "--bare", ".", world.root / "shop.git")
    (world.home / ".gitconfig").write_text(STRICT)
    world.env |= {"GIT_LITERAL_PATHSPECS": "1", "GIT_DIFF_OPTS": "--unified=0"}
    tree = worktree(world, world.root / named)
    tree.commit("a.txt", "one\n\nthree\n", "Café")
    (tree.path / "mixed.txt").write_bytes(b"dos\r\nunix\n")
    changes = world.client.show("a")["changes"]
    assert (changes["uncommitted"], changes["unpushed"][0]["subject"]) == (["mixed.txt"], "Café")
    assert "+++ b/a.txt\n@@ -1,3 +1,3 @@\n one\n \n-two\n+three\n" in world.client.diff("a")["text"]
    assert "2 files changed" in world.client.diff("a", stat=True)["text"]
    saved = world.client.rm("a", force=True)["saved"]["ref"]
    assert "unix" in Checkout(world.root / named).git("show", f"{saved}:mixed.txt") and not tree.path.exists()


def test_a_bare_repository_among_another_s_files_stays_refused_when_the_person_says_so(world):
    repo = new_checkout(world.root / "shop")
    repo.git("clone", "--bare", ".", "embedded.git")
    (world.home / ".gitconfig").write_text(STRICT)
    assert "safe.bareRepository" in world.refusal("new", str(repo.path / "embedded.git"), "--worktree")["message"]


def test_a_new_file_outside_a_sparse_checkout_is_seen_and_saved(world):
    repo = new_checkout(world.root / "shop")
    for name in ("in/a.txt", "out/b.txt"):
        repo.commit(name)
    repo.git("sparse-checkout", "set", "--cone", "in")
    tree = worktree(world, repo.path)
    tree.write("new/c.txt")
    assert not (tree.path / "out").exists() and "1 file changed" in world.client.diff("a", stat=True)["text"]
    saved = world.client.rm("a", force=True)["saved"]["ref"]
    assert repo.git("diff", "--name-status", "main", saved) == "A\tnew/c.txt"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_git_lfs_in_a_repository_and_its_submodule(world):
    (world.bin / "git-lfs").symlink_to(shutil.which("git-lfs"))
    store = "git lfs track '*.bin'; echo large > a.bin; git add .; git commit -m Large"
    library, repo = (new_checkout(world.root / name) for name in ("library", "shop"))
    sh(world, library.path, f"git lfs install; {store}")
    sh(world, repo.path, f"git -c protocol.file.allow=always submodule add {library.path} lib; {store}")
    shutil.rmtree(library.path)
    tree = worktree(world, repo.path)
    assert [(tree.path / name).read_text() for name in ("a.bin", "lib/a.bin")] == ["large\n"] * 2
    tree.write("a.bin", "larger\n")
    assert world.client.show("a")["changes"]["uncommitted"] == ["a.bin"] and "+size 7" in world.client.diff("a")["text"]
    assert "size 7" in repo.git("show", f"{world.client.rm('a', force=True)['saved']['ref']}:a.bin")


def test_a_filter_that_keeps_its_key_in_the_git_folder_as_git_crypt_does(world):
    repo = new_checkout(world.root / "shop")
    repo.commit(".gitattributes", "*.txt filter=git-crypt\n")
    repo.commit("a.txt")
    repo.write(".git/git-crypt/keys/default", "unlocked ")
    repo.git("config", "filter.git-crypt.smudge", 'cat "$(git rev-parse --git-dir)/git-crypt/keys/default" -')
    assert (worktree(world, repo.path).path / "a.txt").read_text() == "unlocked text\n"


@pytest.mark.linux  # CI runs as root only there
@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a folder away")
def test_a_repository_of_another_user_s_that_the_person_has_vouched_for(world):
    repo = new_checkout(world.root / "shop")
    subprocess.run(["chown", "-R", "nobody", repo.path], check=True)
    assert "safe.directory" in world.refusal("new", str(repo.path), "--worktree")["message"]
    world.env = git_environment.with_settings(world.env, [("safe.directory", str(repo.path))])
    worktree(world, repo.path).write("new.txt")
    subprocess.run(["chown", "-R", "nobody", repo.path], check=True)  # as on a mount where all files have one owner
    assert world.client.show("a")["changes"]["uncommitted"] == ["new.txt"]
    assert world.client.rm("a", force=True)["saved"]


def test_of_the_settings_in_the_environment_only_harmless_ones_are_stored():
    given = [("http.extraHeader", "Authorization: heron"), ("safe.directory", "/srv")]
    stored = git_environment.storable(git_environment.with_settings({"PATH": "/a", "GH_TOKEN": "heron"}, given))
    assert git_environment.restored(stored, {"PATH": "/b:/a", "GIT_CONFIG_GLOBAL": "/the/daemon's", "KEY": "1"}) == {
        "PATH": "/a:/b",
        "KEY": "1",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.directory",
        "GIT_CONFIG_VALUE_0": "/srv",
    }
