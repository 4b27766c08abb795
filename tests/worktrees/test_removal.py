"""`roost rm` on real repositories: it loses nothing, and removes only what roost made."""

import json
import os
import shlex
import shutil
import time
from pathlib import Path

import pytest

from support.projects import Checkout, new_checkout


class Tree(Checkout):
    """A worktree whose session has been stopped."""

    def __init__(self, repo, branch="work", name=None, **options):
        self.repo, self.client, self.name = repo, repo.world.client, name or repo.name
        super().__init__(self.client.new(repo.path, name=self.name, worktree=branch, **options)["folder"])
        self.client.stop(self.name)

    def is_removed(self, **options):
        self.left = self.client.rm(self.name, **options)
        self.trash = Path(self.left["trash"]["path"])
        return not self.path.exists() and f"{self.path} " not in self.repo.git("worktree", "list")

    def refusal(self, *flags):
        error = self.repo.world.refusal("rm", self.name, *flags)
        assert error["code"] == "work_would_be_lost" and self.client.show(self.name)
        return error["message"]

    def forced(self):
        """Remove it, and follow the advice on getting its work back. Returns the branch that makes."""
        said = self.repo.world.roost("rm", "--force", self.name).stderr
        self.trash = Path(said.split("\n")[-2].strip())
        command = shlex.split(said.partition("back as a branch:\n")[2].split("\n")[0])
        assert command[0] == "git" and not self.path.exists()
        self.repo.git("gc", "--prune=now")
        self.repo.git(*command[1:])
        return command[-2]


def squash(repo, branch="work"):
    repo.git("merge", "--squash", branch)
    repo.git("commit", "-m", "Squashed")


def with_submodule(repo):
    library = new_checkout(repo.path.with_name("library"))
    library.git("submodule", "add", new_checkout(repo.path.with_name("inner")).path, "inner")
    library.git("commit", "-m", "Add a submodule")
    repo.git("submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add a submodule")
    return Tree(repo)


def test_a_clean_one_goes_with_its_branch_and_its_ignored_files_go_to_the_trash(repo):
    repo.write(".env", "KEY=1\n")
    tree = Tree(repo, copy=[".env"])
    tree.write(".env", "KEY=2\n")
    tree.write("build/plan.md", "plan\n")
    assert tree.is_removed() and repo.branches() == ["main"] and tree.left["saved"] is None
    assert [(tree.trash / name).read_text() for name in (".env", "build/plan.md")] == ["KEY=2\n", "plan\n"]
    assert not (tree.trash / ".git").exists()


def test_two_of_one_name_are_both_kept_and_only_the_person_empties_the_trash(repo):
    world, paths = repo.world, []
    for text in ("first", "second"):
        (tree := Tree(repo)).write(".env", text)
        paths.append(world.json("rm", tree.name)["trash"]["path"])
    assert [Path(path, ".env").read_text() for path in paths] == ["first", "second"]
    second, first = world.json("trash")[:2]
    assert (first["path"], first["session"], first["branch"]) == (paths[0], repo.name, "work")
    assert first["expires_at"] - first["removed_at"] == 14 * 86400 and paths[1] in world.roost("trash").stdout

    as_agent = world.agent(repo.name, paths[1]).env
    assert world.refusal("trash", "--empty", env=as_agent)["code"] == "forbidden"
    assert world.refusal("trash", "--empty")["code"] == "worktree_in_use"
    assert world.refusal("trash", "--empty", first["id"], "..")["code"] == "unknown_entry"
    assert world.client.empty_trash([]) == [] and world.json("trash", env=as_agent)[:2] == [second, first]
    assert world.json("trash", "--empty", first["id"]) == [first] and Path(paths[1]).exists()
    world.client.rm(repo.name, force=True)
    assert "Deleted" in world.roost("trash", "--empty").stderr and not os.listdir(world.paths.trash)


def test_the_daemon_deletes_an_entry_after_14_days(repo):
    for days in (13.9, 14.1):
        tree = Tree(repo)
        assert tree.is_removed()
        record = tree.trash.with_name("about.json")
        record.write_text(json.dumps(json.loads(record.read_text()) | {"removed_at": time.time() - days * 86400}))
    repo.world.restart_daemon()
    repo.world.advance(60)
    assert not tree.trash.parent.exists()
    assert [entry["session"] for entry in tree.client.trash()].count(repo.name) == 1


@pytest.mark.parametrize("how", ["copied in", "staged by force", "no longer ignored", "ignored only at home"])
def test_an_ignored_file_never_enters_a_saved_commit(repo, how):
    repo.write("build/tracked")
    repo.git("add", "--force", "build/tracked")
    repo.git("commit", "-m", "Track an ignored file")
    repo.write(".gitignore", ".env*\nbuild/\nprivate/\n")
    secret = "private/key" if how == "ignored only at home" else ".env"
    repo.write(secret)
    tree = Tree(repo, copy=[secret])
    tree.write(secret, "KEY=heron\n")
    tree.write("build/tracked", "edited\n")
    if how == "staged by force":
        tree.git("add", "--force", secret)
    elif how == "no longer ignored":
        tree.write(".gitignore", "")
    back = tree.forced()
    assert "heron" not in repo.git("log", "--all", "-m", "-p") and "heron" in (tree.trash / secret).read_text()
    assert repo.git("show", f"{back}:build/tracked") == "edited"


def test_files_and_commits_are_named_and_force_saves_them(repo):
    repo.git("config", "status.showUntrackedFiles", "no")
    tree = Tree(repo)
    commit = tree.commit("done.txt", message="Finish the thing")
    tree.write("app.py", "staged\n")
    tree.git("add", "app.py")
    tree.write("app.py", "edited\n")
    tree.write("new/\x1b[2J né.txt", "new\n")
    said = tree.refusal()
    assert all(part in said for part in ("app.py", "new/\\x1b[2J né.txt", f"{commit[:12]} Finish the thing"))
    back = tree.forced()
    kept = [f"{back}:app.py", f"{back}^2:app.py", f"{back}:new/\x1b[2J né.txt"]
    assert [repo.git("show", name) for name in kept] == ["edited", "staged", "new"]
    assert repo.git("rev-parse", f"{back}^") == commit


def test_an_edit_that_git_was_told_to_overlook_is_in_the_trash(repo):
    tree = Tree(repo)
    tree.git("update-index", "--assume-unchanged", "app.py")
    tree.write("app.py", "hidden\n")
    assert tree.is_removed() and (tree.trash / "app.py").read_text() == "hidden\n"


@pytest.mark.parametrize("how", ["pushed", "merged", "squashed", "rebased", "squashed on the remote"])
def test_commits_that_are_safe_elsewhere(repo, how):
    tree = Tree(repo)
    commits = [tree.commit("app.py", "one\n"), tree.commit("b.bin", "\0two")]
    repo.commit("other.txt")
    if how == "pushed":
        tree.git("push", "origin", "HEAD")
    elif how.startswith("squashed"):
        squash(repo)
        repo.commit("app.py", "changed again since\n")
    else:
        repo.git(*(["merge", "--no-edit", "work"] if how == "merged" else ["cherry-pick", *commits]))
    if how.endswith("remote"):
        repo.git("push")
        repo.git("reset", "--hard", "HEAD~2")
    assert tree.is_removed() and tree.left["saved"] is None


@pytest.mark.parametrize("change", ["text", "indentation", "mode"])
def test_a_commit_after_the_squash_is_not_merged(repo, change):
    tree = Tree(repo)
    tree.commit("app.py", "one\n")
    squash(repo)
    (tree.path / "app.py").chmod(0o755 if change == "mode" else 0o644)
    tree.commit("app.py", {"text": "two\n", "indentation": "    one\n", "mode": "one\n"}[change], "Afterthought")
    assert "Afterthought" in tree.refusal()


def test_commits_on_the_branch_and_on_a_detached_head(repo):
    tree = Tree(repo)
    first = tree.commit("on-branch.txt")
    tree.git("switch", "--detach", "main")
    second = tree.commit("detached.txt")
    said = tree.refusal()
    assert first[:12] in said and second[:12] in said
    assert {first, second} <= set(repo.git("rev-list", tree.forced()).split())


def test_a_conflict_half_resolved(repo):
    tree = Tree(repo)
    commit = tree.commit("app.py", "ours\n")
    repo.commit("app.py", "theirs\n")
    tree.git("rebase", "main", check=False)
    tree.write("app.py", "both\n")
    back = tree.forced()
    assert repo.git("show", f"{back}:app.py") == "both" and commit in repo.git("rev-list", back)


def test_a_branch_that_roost_did_not_make_is_kept(repo):
    repo.git("branch", "mine")
    tree = Tree(repo, "mine")
    commit = tree.commit("a.txt")
    assert tree.is_removed() and (tree.left["kept_branch"], repo.git("rev-parse", "mine")) == ("mine", commit)


def test_the_last_branch_to_hold_a_commit_is_refused(repo):
    parent = Tree(repo)
    parent.commit("a.txt")
    child = Tree(repo, "child", name=f"{repo.name}-child", base="work")
    assert parent.is_removed() and "Write a.txt" in child.refusal()


def test_a_base_that_nothing_holds_any_more_is_not_a_place_to_be_merged(repo):
    repo.git("switch", "--create", "parent")
    repo.commit("a.txt")
    tree = Tree(repo)
    repo.git("switch", "main")
    repo.git("branch", "-D", "parent")
    repo.git("cherry-pick", tree.commit("b.txt"))
    assert "Write a.txt" in tree.refusal()


def test_what_a_rebase_has_stashed_is_saved(repo):
    tree = Tree(repo)
    tree.commit("notes.txt")
    tree.commit("app.py", "ours\n")
    repo.commit("app.py", "theirs\n")
    tree.write("notes.txt", "put aside\n")
    tree.git("rebase", "--autostash", "main", check=False)
    assert repo.git("log", "-m", "--format=%H", "-Sput aside", tree.forced())


def test_repositories_inside_go_to_the_trash_whole(repo):
    tree = Tree(repo)
    commits = {name: new_checkout(tree.path / name).commit("own.txt") for name in ("vendor", "build/deep/clone")}
    tree.git("init", "unborn")
    tree.write("unborn/draft.txt", "a draft\n")
    tree.write("work.txt")
    assert "+a draft" in tree.client.diff(tree.name)["text"] and "vendor" in tree.refusal()
    assert repo.git("show", f"{tree.forced()}:work.txt") == "text" and (tree.trash / "unborn/draft.txt").exists()
    assert {name: Checkout(tree.trash / name).git("rev-parse", "HEAD") for name in commits} == commits


def test_submodules_keep_their_commits_and_tags_wherever_the_files_are_taken(repo):
    tree, commits = with_submodule(repo), {}
    tree.git("submodule", "update", "--init", "--recursive")
    for name in ("lib", "lib/inner"):
        submodule = Checkout(tree.path / name)
        commits[name] = submodule.commit("fix.py")
        submodule.git("tag", "fix")
        submodule.git("switch", "--detach", "HEAD~")
    tree.write("lib/unsaved.txt")
    assert "uncommitted: lib" in tree.refusal() and "-dirty" in tree.client.diff(tree.name)["text"]
    assert tree.is_removed(force=True) and tree.left["saved"] is None
    back = tree.trash.rename(repo.path.with_name("back"))
    tree.client.empty_trash()
    assert {name: Checkout(back / name).git("rev-parse", "fix^{commit}") for name in commits} == commits
    assert Checkout(back / "lib").git("status", "--short") == "?? unsaved.txt"


def test_a_submodule_s_history_outlasts_a_folder_deleted_by_hand(repo):
    tree = with_submodule(repo)
    tree.git("submodule", "update", "--init")
    commit = Checkout(tree.path / "lib").commit("fix.py")
    shutil.rmtree(tree.path)
    assert tree.is_removed()
    assert Checkout(tree.trash.with_name("git") / "modules/lib").git("log", "-1", "--format=%H") == commit


@pytest.mark.parametrize("folder", ["lib", "lib/inner"])
def test_files_in_a_submodule_that_was_never_checked_out_are_work(repo, folder):
    tree = with_submodule(repo)
    if folder == "lib":
        tree.git("submodule", "deinit", "lib")
    tree.write(name := f"{folder}/src/fix é.py", "the fix\n")
    tree.write(f"{folder}/.env", "KEY=heron\n")
    diff = tree.client.diff(tree.name)["text"]
    assert f"+++ b/{name}" in diff and "+the fix" in diff and "heron" not in diff
    assert name in tree.client.diff(tree.name, stat=True)["text"]
    assert tree.client.show(tree.name)["changes"]["uncommitted"] == [name] and name in tree.refusal()
    assert tree.is_removed(force=True) and (tree.trash / name).read_text() == "the fix\n"


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_folder_deleted_by_hand_still_has_its_commits(repo, is_pruned):
    tree = Tree(repo)
    commit = tree.commit("a.txt")
    shutil.rmtree(tree.path)
    repo.git("worktree", "prune" if is_pruned else "list")
    assert commit[:12] in tree.refusal()
    assert repo.git("rev-parse", tree.forced()) == commit and "prunable" not in repo.git("worktree", "list")


@pytest.mark.parametrize("mishap", ["replaced", "linked", "orphaned"])
def test_a_folder_that_is_no_longer_that_worktree_is_left(repo, mishap):
    tree = Tree(repo)
    shutil.rmtree(repo.path if mishap == "orphaned" else tree.path)
    if mishap == "linked":
        tree.path.symlink_to(repo.path)
    elif mishap == "replaced":
        new_checkout(tree.path)
    assert tree.client.rm(tree.name, force=True)["kept_folder"] == str(tree.path)
    assert (tree.path / ".gitignore").exists()
    assert any(str(tree.path) in check["detail"] for check in tree.client.doctor() if not check["ok"])


def test_a_person_s_own_worktree_is_left(repo):
    repo.git("worktree", "add", own := repo.path.with_name("own"))
    repo.world.client.new(own, name=repo.name)
    repo.world.client.rm(repo.name, force=True)
    assert own.exists() and "own" in repo.branches()


def test_a_locked_one_is_left_with_its_session(repo):
    tree = Tree(repo)
    repo.git("worktree", "lock", tree.path)
    assert "locked" in repo.world.refusal("rm", tree.name)["message"] and tree.client.show(tree.name)


def test_one_that_another_session_works_in_is_refused(repo):
    tree, guest = Tree(repo), f"{repo.name}-guest"
    tree.client.new(tree.path, name=guest, trust=True)
    assert repo.world.refusal("rm", "--force", tree.name)["code"] == "worktree_in_use"
    tree.client.rm(guest, force=True)
    assert tree.is_removed()
