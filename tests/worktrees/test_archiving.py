"""`roost archive` on real repositories: it loses nothing, and `roost resume` brings the worktree back."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from roost.errors import RoostError
from roost.system import trash, worktree_setup, worktrees
from support.projects import Checkout


class Tree(Checkout):
    """A worktree whose session is running."""

    def __init__(self, repo, name="a", **options):
        self.world, self.name = repo.world, name
        super().__init__(self.world.client.new(repo.path, name=name, worktree=f"{name}-work", **options)["folder"])

    def archive(self, *flags):
        archived = self.world.json("archive", self.name, *flags)
        assert not self.path.exists() and self.name not in [session["name"] for session in self.world.client.ls()]
        return archived

    def resume(self):
        """Return the warnings."""
        session = self.world.client.resume(self.name)
        assert session["folder"] == str(self.path) and self.path.is_dir()
        assert self.world.client.ls(archived=True) == []
        return "\n".join(session["worktree"]["warnings"])


def test_the_branch_is_kept_and_the_worktree_comes_back_with_its_ignored_files_and_set_up(repo):
    repo.write(".env", "KEY=1\n")
    tree = Tree(repo, copy=[".env"], setup="echo ran >> .env.log")
    tree.write(".env", "KEY=2\n")
    commit = tree.commit("unpushed.txt")
    archived = tree.archive()
    assert (archived["kept_branch"], archived["saved"]) == ("a-work", None) and repo.git(
        "rev-parse", "a-work"
    ) == commit
    assert tree.archive()["archived_at"] == archived["archived_at"]
    assert repo.world.client.show("a")["changes_problem"] is None
    assert repo.world.refusal("diff", "a", status=5)["message"] == "a is archived"
    tree.resume()
    assert (tree.git("branch", "--show-current"), tree.git("status", "--short")) == ("a-work", "")
    assert [(tree.path / name).read_text() for name in (".env", ".env.log")] == ["KEY=2\n", "ran\nran\n"]

    tree.archive()
    repo.world.client.empty_trash()
    tree.resume()
    assert [(tree.path / name).read_text() for name in (".env", ".env.log")] == ["KEY=1\n", "ran\n"]


def test_uncommitted_work_is_refused_with_the_agent_left_running_and_with_force_it_comes_back(repo):
    tree = Tree(repo)
    tree.write("new.txt", "new\n")
    tree.write("app.py", "changed\n")
    error = repo.world.refusal("archive", "a")
    assert error["code"] == "work_would_be_lost" and "roost archive --force a" in error["hint"]
    assert repo.world.client.show("a")["state"] == "idle"
    assert tree.archive("--force")["saved"]
    repo.world.client.empty_trash()
    tree.resume()
    assert tree.git("status", "--short").split() == ["M", "app.py", "??", "new.txt"]

    ref = tree.archive("--force")["saved"]["ref"]
    repo.git("branch", "--force", "a-work", repo.commit("later.txt"))
    assert ref in tree.resume() and tree.git("status", "--short") == ""


def test_it_comes_back_on_the_branch_that_the_agent_chose_even_if_that_was_deleted(repo):
    tree = Tree(repo)
    tree.git("switch", "-c", "chosen")
    commit = tree.commit("work.txt")
    assert tree.archive()["branch"] == "chosen"
    repo.git("switch", "chosen")
    with pytest.raises(RoostError, match="is now checked out in"):
        tree.resume()
    assert repo.world.client.show("a")["archived_at"] and not tree.path.exists()
    repo.git("switch", "main")
    repo.git("branch", "-D", "chosen")
    assert "had been deleted" in tree.resume()
    assert (tree.git("branch", "--show-current"), tree.git("rev-parse", "HEAD")) == ("chosen", commit)

    tree.git("switch", "--detach")
    detached = tree.commit("on-no-branch.txt")
    assert repo.world.refusal("archive", "a")["code"] == "work_would_be_lost"
    tree.archive("--force")
    repo.git("gc", "--prune=now")
    tree.resume()
    assert tree.git("rev-parse", "HEAD") == detached


def test_rm_of_an_archived_session_keeps_to_its_rules(repo):
    Tree(repo).commit("unpushed.txt")
    Tree(repo, "b")
    repo.world.roost("archive", "a", "b")
    assert repo.world.refusal("rm", "a")["code"] == "work_would_be_lost"
    repo.world.roost("rm", "b")
    assert repo.branches() == ["a-work", "main"]
    assert repo.world.json("rm", "--force", "a")["saved"] and repo.world.client.ls(archived=True) == []


def test_its_path_is_not_shared_and_not_given_to_another(repo):
    world, tree = repo.world, Tree(repo, "a-2")
    world.agent("guest", tree.path)
    said = world.roost("archive", "a-2", "guest", status=1).stderr
    assert "in use by guest" in said and "guest is archived" in said
    tree.archive()
    with pytest.raises(RoostError, match="the worktree of a-2, which is archived"):
        world.client.resume("guest")
    tree.path.with_name("a").mkdir(parents=True)
    assert Tree(repo, "a").path.name == "a-3"

    repo.git("worktree", "add", tree.path, "a-2-work")
    tree.write("mine.txt")
    with pytest.raises(RoostError, match="is in the way"):
        tree.resume()
    assert (tree.path / "mine.txt").exists()


@pytest.mark.parametrize("then", ["archive", "resume"])
@pytest.mark.parametrize("crashing", [(trash, "put"), (worktrees, "unregister")], ids=lambda where: where[1])
def test_after_a_crash_halfway_it_can_be_finished_or_undone(repo, monkeypatch, crashing, then):
    tree = Tree(repo)
    tree.write("new.txt")
    crash_in(repo.world, monkeypatch, crashing, lambda: repo.world.client.archive("a", force=True))
    if then == "archive":
        assert tree.archive("--force")["saved"] and str(tree.path) not in repo.git("worktree", "list")
    tree.resume()
    assert tree.git("status", "--short") == "?? new.txt"


def test_a_resume_that_crashes_or_fails_halfway_can_be_undone_or_repeated(repo, monkeypatch):
    tree = Tree(repo, setup=f"test ! -e '{repo.path}/broken'")
    tree.write(".env", "KEY=2\n")
    tree.archive()
    crash_in(repo.world, monkeypatch, (worktree_setup, "check_out"), tree.resume)
    tree.archive()
    crash_in(repo.world, monkeypatch, (worktree_setup, "check_out"), tree.resume)
    repo.write("broken")
    assert "set-up command" in tree.resume()
    assert tree.git("status", "--short") == "" and (tree.path / ".env").read_text() == "KEY=2\n"


def crash_in(world, monkeypatch, function, call):
    with monkeypatch.context() as patch, world.meanwhile(world.restart_daemon), pytest.raises(RoostError):
        patch.setattr(*function, lambda *args: asyncio.Future())
        call()


def test_a_full_trash_leaves_it_listed(repo):
    tree = Tree(repo)
    Path(repo.world.paths.trash).touch()
    error = repo.world.refusal("archive", "a")
    assert error["code"] == "trash_failed" and "a has been stopped" in error["hint"]
    assert tree.path.is_dir() and [session["name"] for session in repo.world.client.ls()] == ["a"]


def test_it_stays_archived_when_the_database_is_restored_or_lost(repo, caplog):
    world, tree = repo.world, Tree(repo)
    database, commit = world.paths.database, tree.commit("work.txt")
    world.restart_daemon()
    shutil.copy(f"{database}.backup", world.root / "before")
    tree.archive()
    for backup in (world.root / "before", None):
        world.stop_daemon()
        os.unlink(database)
        shutil.copy(backup, f"{database}.backup") if backup else os.unlink(f"{database}.backup")
        world.start_daemon()
        assert world.client.ls() == [] and [session["name"] for session in world.client.ls(archived=True)] == ["a"]
    caplog.clear()
    tree.resume()
    assert tree.git("rev-parse", "HEAD") == commit


def test_merged_takes_only_branches_whose_own_commits_are_in_the_trunk(repo):
    trees = {name: Tree(repo, name) for name in ("merged", "squashed", "open", "untouched", "pulled", "busy")}
    for name in ("merged", "squashed", "open", "busy"):
        trees[name].commit(f"{name}.txt")
    repo.git("merge", "merged-work", "busy-work", "-m", "Merge")
    repo.git("merge", "--squash", "squashed-work")
    repo.git("commit", "-m", "Squashed")
    trees["pulled"].git("merge", "main")
    repo.world.client.send("busy", "go on")
    repo.world.advance(1)
    repo.world.roost("archive", "--merged")
    assert {session["name"] for session in repo.world.client.ls(archived=True)} == {"merged", "squashed"}
