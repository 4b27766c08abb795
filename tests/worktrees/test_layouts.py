"""Worktrees of repositories as people have them: monorepos, bare ones, hooks, submodules and files to include."""

import os
import shutil
from pathlib import Path

import pytest

from support.projects import Checkout, new_checkout


def new(repo, folder=None, **options):
    session = repo.world.client.new(folder or repo.path, name=repo.name, **{"worktree": True} | options)
    return session, Checkout(session["worktree"]["path"])


def hook(repo, body):
    repo.write(".git/hooks/post-checkout", f"#!/bin/sh\n{body}\n")
    (repo.path / ".git/hooks/post-checkout").chmod(0o755)


def test_the_agent_starts_in_the_subfolder_and_the_whole_worktree_is_the_session_s(repo):
    repo.commit("apps/web/index.js")
    client, (session, tree) = repo.world.client, new(repo, repo.path / "apps/web", setup="touch by-setup")
    assert session["folder"] == str(tree.path / "apps/web") and (tree.path / "by-setup").exists()
    assert client.show(repo.name)["changes"]["uncommitted"] == ["by-setup"]
    assert not [check for check in client.doctor() if check["name"] == "worktrees"]
    guest = client.new(tree.path)["name"]
    assert repo.world.refusal("rm", "--force", repo.name)["code"] == "worktree_in_use"
    client.rm(guest, force=True)
    assert client.rm(repo.name, force=True)["saved"] and not tree.path.exists()


def test_a_subfolder_that_the_branch_lacks_is_named(repo):
    repo.write("draft/notes.txt")
    session, tree = new(repo, repo.path / "draft")
    assert session["folder"] == str(tree.path) and "no folder draft" in session["worktree"]["warnings"][0]


@pytest.mark.parametrize(
    ("git_dir", "named", "repository"),
    [("top.git", "top.git", "top.git"), ("top/.git", "top", "top")]
    + [("top/.bare", named, "top") for named in ("top", "top/.bare", "top/main")],
)
def test_a_bare_repository(repo, git_dir, named, repository):
    repo.commit(".roost.toml", '[worktree]\nsetup = "touch by-setup"\n')
    around = repo.path.parent
    repo.git("clone", "--bare", ".", around / git_dir)
    if has_checkout := git_dir.endswith(".bare"):
        (around / "top/.git").write_text("gitdir: ./.bare\n")
        Checkout(around / "top").git("worktree", "add", "main")
        (around / "top/main/.env").write_text("KEY=1\n")
    else:
        Checkout(around / git_dir).git("config", "extensions.worktreeConfig", "true")
    session, tree = new(repo, around / named, worktree=has_checkout or "main", copy=[".env"])
    assert session["worktree"]["repository"] == str(around / repository)
    assert (tree.path / "app.py").exists() and (tree.path / ".env").exists() == has_checkout
    assert bool(session["worktree"]["warnings"]) != has_checkout
    saved = repo.world.client.rm(repo.name, force=True)["saved"]["ref"]
    assert "by-setup" in Checkout(around / git_dir).git("ls-tree", saved) and not tree.path.exists()


def test_a_hook_that_fails_is_named_and_the_checkout_is_kept(repo):
    hook(repo, 'echo "$@" > by-hook; echo lefthook is not installed >&2; exit 3')
    said = repo.world.roost("new", str(repo.path), "--name", repo.name, "--worktree").stderr
    assert all(part in said for part in ("hooks/post-checkout", "status 3", "lefthook is not installed"))
    assert "lefthook is not installed" in repo.world.roost("show", repo.name).stdout
    given = Path(repo.world.client.show(repo.name)["folder"], "by-hook").read_text().split()
    assert given == ["0" * 40, repo.git("rev-parse", "HEAD"), "1"]


def test_a_hook_s_background_job_is_neither_waited_for_nor_ended(repo):
    os.mkfifo(pipe := repo.path.with_name("pipe"))
    hook(repo, f"echo alive > '{pipe}' &")
    assert new(repo)[0]["worktree"]["warnings"] == [] and pipe.read_text() == "alive\n"


def test_hooks_in_an_ignored_folder_of_the_checkout_run_as_husky_s_do(repo):
    repo.write("build/hooks/post-checkout", "touch by-hook\n")
    (repo.path / "build/hooks/post-checkout").chmod(0o755)
    repo.git("config", "core.hooksPath", "build/hooks")
    assert (new(repo)[1].path / "by-hook").exists()


def test_ignored_files_that_worktreeinclude_names_are_copied(repo):
    for name in (".env", "api/.env", ".env.production", "build/keys/a", "build/b", "notes.txt"):
        repo.write(name)
    repo.commit(".worktreeinclude", "# Secrets\n.env*\n!.env.production\n/build/keys/\nnotes.txt\n")
    assert new(repo)[1].git("ls-files", "--others").split() == [".env", "api/.env", "build/keys/a"]
    replaced = repo.world.client.new(repo.path, worktree=True, copy=["build/b"])["folder"]
    assert Checkout(replaced).git("ls-files", "--others") == "build/b"


@pytest.fixture
def with_submodules(repo):
    """Their remotes have gone, as they have for a person on a train."""
    library, inner = (new_checkout(repo.path.with_name(name)) for name in ("library", "inner"))
    library.git("submodule", "add", inner.path, "inner")
    library.git("commit", "-m", "Add a submodule")
    repo.git("submodule", "add", "--name", "vendor/the lib", library.path, "lib")
    repo.git("submodule", "update", "--init", "--recursive")
    Checkout(repo.path / "lib").git("switch", "--detach")
    Checkout(repo.path / "lib").commit("unpushed.py")
    repo.git("commit", "-am", "Add a submodule")
    for remote in (library, inner):
        shutil.rmtree(remote.path)
    return repo


def test_submodules_are_filled_from_the_repository_s_own_copies(with_submodules):
    repo, settings = with_submodules, with_submodules.git("config", "--local", "--list")
    session, tree = new(repo)
    assert session["worktree"]["warnings"] == [] and (tree.path / "lib/inner/.gitignore").exists()
    assert tree.git("submodule", "status", "--recursive").split()[:2] == repo.git("submodule", "status").split()[:2]
    for asked in (("remote", "get-url", "origin"), ("for-each-ref", "refs/remotes/origin/main")):
        assert Checkout(tree.path / "lib").git(*asked) == Checkout(repo.path / "lib").git(*asked)
    tree.git("submodule", "update", "--recursive")
    assert tree.git("status", "--short") == "" and repo.git("config", "--local", "--list") == settings
    repo.world.client.stop(repo.name)
    assert repo.world.client.rm(repo.name)["saved"] is None and repo.git("status", "--short") == ""


def test_a_shallow_submodule_is_filled_whatever_clones_are_set_to_do(repo):
    library = new_checkout(repo.path.with_name("library"))
    library.commit("later.py")
    repo.git("submodule", "add", "--depth=1", f"file://{library.path}", "lib")
    repo.git("commit", "-m", "Add a submodule")
    strict = repo.path.with_name("gitconfig")
    strict.write_text("[clone]\nrejectShallow\ndefaultRemoteName = up\n[protocol]\nallow = never\n")
    folder = repo.world.json("new", str(repo.path), "--worktree", env={"GIT_CONFIG_GLOBAL": str(strict)})["folder"]
    assert Path(folder, "lib/later.py").exists()


def test_a_submodule_with_no_copy_stays_empty_with_a_warning(with_submodules):
    repo = with_submodules
    repo.git("submodule", "deinit", "lib")
    shutil.rmtree(repo.path / ".git/modules/vendor/the lib/modules")
    session, tree = new(repo)
    assert (tree.path / "lib/unpushed.py").exists() and os.listdir(tree.path / "lib/inner") == []
    assert session["worktree"]["warnings"][0].endswith(": lib/inner")


def test_a_submodule_s_name_cannot_lead_out_of_the_git_folder(with_submodules):
    repo = with_submodules
    repo.commit(".gitmodules", '[submodule "../../../../out"]\npath = lib\nurl = x\n')
    assert os.listdir(new(repo)[1].path / "lib") == [] and not (repo.path / "out").exists()


def test_a_shared_core_worktree_does_not_send_the_checkout_to_the_persons_folder(repo):
    repo.commit("a.txt", "committed\n")
    repo.git("config", "core.worktree", str(repo.path))
    repo.git("config", "extensions.worktreeConfig", "true")
    repo.write("a.txt", "precious\n")
    _, tree = new(repo)
    assert [(each.path / "a.txt").read_text() for each in (repo, tree)] == ["precious\n", "committed\n"]


def test_an_included_file_is_there_before_the_hook_makes_one_from_an_example(repo):
    repo.commit(".gitignore", ".env\n")
    repo.commit(".worktreeinclude", ".env\n")
    repo.write(".env", "mine\n")
    hook(repo, "test -f .env || echo example >.env")
    assert (new(repo, trust=True)[1].path / ".env").read_text() == "mine\n"
