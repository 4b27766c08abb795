"""`roost rm` on real repositories: it loses nothing, and removes only what roost made."""

import shlex
import shutil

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
        return not self.path.exists() and f"{self.path} " not in self.repo.git("worktree", "list")

    def refusal(self, *flags):
        error = self.repo.world.refusal("rm", self.name, *flags)
        assert error["code"] == "work_would_be_lost" and self.client.show(self.name)
        return error["message"]

    def forced(self):
        """Remove it, and follow the advice on getting its work back. Returns the branch that makes."""
        said = self.repo.world.roost("rm", "--force", self.name).stderr
        command = shlex.split(said.partition("back as a branch:\n")[2].split("\n")[0])
        assert command[0] == "git" and not self.path.exists()
        self.repo.git("gc", "--prune=now")
        self.repo.git(*command[1:])
        return command[-2]


def squash(repo, branch="work"):
    repo.git("merge", "--squash", branch)
    repo.git("commit", "-m", "Squashed")


def test_a_clean_one_goes_with_its_branch_and_its_ignored_files(repo):
    tree = Tree(repo)
    tree.write("build/out.o")
    assert tree.is_removed() and repo.branches() == ["main"]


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


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook(repo, mark):
    tree = Tree(repo)
    tree.git("update-index", mark, "app.py")
    tree.write("app.py", "hidden\n")
    assert "app.py" in tree.refusal()
    assert repo.git("show", f"{tree.forced()}:app.py") == "hidden"


def test_a_copied_file_counts_only_once_it_is_edited(repo):
    repo.write(".env", "KEY=1\n")
    tree = Tree(repo, copy=[".env"])
    repo.write(".env", "KEY=2\n")
    assert tree.is_removed()
    tree = Tree(repo, copy=[".env"])
    tree.write(".env", "KEY=3\n")
    assert ".env" in tree.refusal()
    assert repo.git("show", f"{tree.forced()}:.env") == "KEY=3"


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


def test_a_repository_inside_is_refused_even_with_force_and_even_if_ignored(repo):
    tree = Tree(repo)
    new_checkout(tree.path / "vendor").git("tag", "v1")
    new_checkout(tree.path / "build/deep/clone")
    said = tree.refusal("--force")
    assert "work of its own: vendor" in said and "work of its own: build/deep/clone" in said


def test_a_submodule_counts_only_with_work_of_its_own(repo):
    repo.git("submodule", "add", new_checkout(repo.path.with_name("library")).path, "lib")
    repo.git("commit", "-m", "Add a submodule")
    tree = Tree(repo)
    tree.git("submodule", "update", "--init")
    Checkout(tree.path / "lib").write("unsaved.txt")
    assert "work of its own: lib" in tree.refusal("--force")
    (tree.path / "lib/unsaved.txt").unlink()
    assert tree.is_removed()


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
