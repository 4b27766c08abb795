"""Moving a worktree to the trash when the filesystem makes that hard, and what need not be kept."""

import asyncio
import ctypes
import os
import resource
import shutil
import sys
import tempfile
import time
import traceback
import venv
from functools import partial
from pathlib import Path

import pytest

from roost.core.worktrees import Worktree
from roost.errors import RoostError
from roost.system import trash
from roost.system.git import Git
from support.projects import GIT_ENV, Checkout, new_checkout

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"
OTHER_FILESYSTEM = "/dev/shm"


class Tree(Checkout):
    def __init__(self, folder, trash_folder):
        super().__init__(folder / "tree")
        repo = new_checkout(folder / "repo")
        repo.commit(".gitignore", ".env\nnode_modules\n.venv\ntarget\n")
        repo.git("worktree", "add", self.path)
        self.worktree = Worktree(str(self.path), str(repo.path), self.git("rev-parse", "--git-dir"), "tree", True)
        self.trash = str(trash_folder / "trash")
        self.write(".env", "KEY=1\n")

    def put(self):
        git = Git(self.worktree.repository, {"PATH": os.environ["PATH"]} | GIT_ENV)
        return asyncio.run(trash.put(self.trash, "a", git, self.worktree, trash.EntryInfo(time.time())))


@pytest.fixture
def near(tmp_path):
    return Tree(tmp_path.resolve(), tmp_path.resolve())


@pytest.fixture
def far(tmp_path):
    """The trash is on another filesystem than the worktree and its repository."""
    if not os.path.isdir(OTHER_FILESYSTEM) or os.stat(OTHER_FILESYSTEM).st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second filesystem")
    with tempfile.TemporaryDirectory(dir=OTHER_FILESYSTEM) as folder:
        yield Tree(tmp_path.resolve(), Path(folder))


@pytest.fixture(params=["near", pytest.param("far", marks=pytest.mark.linux)])
def tree(request):
    return request.getfixturevalue(request.param)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and ".git/" not in str(path)}


def in_a_child(work):
    """The exit status of a forked process that does the work."""
    if not (child := os.fork()):
        status = 1
        try:
            work()
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_only_what_can_be_rebuilt_is_deleted(tree):
    rebuildable = {
        "node_modules/left-pad/index.js": "",
        "web/node_modules/a/node_modules/b/index.js": "",
        ".venv/pyvenv.cfg": "",
        ".venv/bin/python": "",
        "target/CACHEDIR.TAG": TAG,
        "target/debug/app": "",
    }
    kept = {
        "CACHEDIR.TAG": TAG,
        "notes/target/CACHEDIR.TAG": "no signature",
        "fixtures/node_modules/tracked.js": "",
        "fixtures/node_modules/ignored.js": "",
        "not-ignored/pyvenv.cfg": "",
    }
    for name, text in (rebuildable | kept).items():
        tree.write(name, text)
    tree.git("add", "--force", "fixtures/node_modules/tracked.js")
    new_checkout(tree.path / ".venv/src/clone")
    entry = tree.put()
    assert files_in(entry.files) == {*kept, ".env", ".gitignore", ".venv/src/clone/.gitignore"}
    assert not (entry.files / "node_modules").exists() and not list(tree.path.parent.glob("*tree*"))


@pytest.mark.parametrize(
    ("folder", "record"),
    [("node_modules", ".package-lock.json"), (".venv", "lib/python3.11/site-packages/a-1.dist-info/RECORD")],
)
def test_a_file_edited_since_the_install_is_kept(near, folder, record):
    for name in ("pyvenv.cfg" if folder == ".venv" else "index.js", "lib/untouched", record):
        near.write(f"{folder}/{name}")
        os.utime(near.path / folder / name, (1e9, 1e9))
    near.write(f"{folder}/lib/patched")
    near.write(f"{folder}/lib/__pycache__/compiled")
    assert files_in(near.put().files / folder) == {"lib/patched"}


def test_what_was_in_a_folder_before_it_became_a_virtual_environment_is_kept(near):
    near.write(".venv/results.csv")
    os.utime(near.path / ".venv/results.csv", (1e9, 1e9))
    venv.create(near.path / ".venv", symlinks=True)
    assert files_in(near.put().files / ".venv") == {"results.csv"}


def test_a_virtual_environment_goes_whole_though_its_scripts_are_newer_than_pip(near):
    near.write(record := ".venv/lib/python3.11/site-packages/pip-1.dist-info/RECORD")
    os.utime(near.path / record, (1e9, 1e9))
    venv.create(near.path / ".venv", symlinks=True)
    assert not (near.put().files / ".venv").exists()


def test_links_stay_links_and_are_never_followed(tree, tmp_path):
    outside = Checkout(tmp_path / "outside")
    outside.write("node_modules/precious")
    tree.write("target/CACHEDIR.TAG", TAG)
    for name in ("link", "node_modules", "target/link"):
        (tree.path / name).symlink_to(outside.path)
    (tree.path / "dangling").symlink_to("nowhere")
    os.mkfifo(tree.path / "pipe")
    entry = tree.put()
    assert [(entry.files / name).readlink() for name in ("link", "dangling")] == [outside.path, Path("nowhere")]
    asyncio.run(trash.delete(entry))
    assert files_in(outside.path) == {"node_modules/precious"} and not os.listdir(tree.trash)


def obey_permissions():
    """Root may write anywhere, so this takes that power from the process and from the programs that it starts."""
    if os.getuid() == 0:
        libc, drop_from_bounding_set, dac_override, dac_read_search = ctypes.CDLL(None), 24, 1, 2
        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()  # version 3, for this process
        assert libc.capget(header, sets) == 0
        for capability in (dac_override, dac_read_search):
            assert libc.prctl(drop_from_bounding_set, capability, 0, 0, 0) == 0
            sets[0] &= ~(1 << capability)  # the effective set
        assert libc.capset(header, sets) == 0


def test_read_only_folders_are_moved_and_expire(tree):
    for name in ("modules/deep/file", "node_modules/deep/file"):
        tree.write(name)
    for name in ("modules/deep", "modules", "node_modules/deep", "."):
        (tree.path / name).chmod(0o555)

    def put_and_expire():
        obey_permissions()
        with pytest.raises(PermissionError):
            tree.write("modules/refused")
        entry = tree.put()
        assert files_in(entry.files) == {".env", ".gitignore", "modules/deep/file"}
        assert set(os.listdir(tree.path.parent)) <= {"repo", "trash"}
        asyncio.run(trash.expire(tree.trash, entry.expires_at, in_use=[]))

    assert in_a_child(put_and_expire) == 0
    assert not os.listdir(tree.trash)


@pytest.mark.linux  # for /dev/shm
def test_a_copy_that_does_not_fit_removes_nothing(far):
    far.write("large", "x" * 100_000)
    far.write("node_modules/a")
    before, limits = files_in(far.path), resource.getrlimit(resource.RLIMIT_FSIZE)

    def put_with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        with pytest.raises(RoostError, match=r"cannot move .* to the trash: .*File too large"):
            far.put()

    assert in_a_child(put_with_little_room) == 0
    assert files_in(far.path) == before and not os.listdir(far.trash)
    assert (far.put().files / "large").stat().st_size == 100_000


def test_a_crash_before_any_change_on_the_disk_loses_nothing_and_a_repeat_finishes(tree, tmp_path):
    tree.write("node_modules/a")
    tree.git("submodule", "add", new_checkout(tmp_path / "library").path, "lib")
    commit = Checkout(tree.path / "lib").commit("fix.py")
    shutil.copytree(tree.path, original := tmp_path / "original")

    def put_and_crash(at):
        def count(event, args):
            # One crash stands for all those within the copy of git's folder.
            is_step = event in ("os.rename", "shutil.rmtree", "os.remove", "shutil.copytree", "os.mkdir")
            if is_step and "/git/" not in str(args[1 if event == "shutil.copytree" else 0]):
                steps.append(event)
                if len(steps) > at:
                    os._exit(9)

        steps = []
        sys.addaudithook(count)
        tree.put()

    crashes = 0
    while status := in_a_child(partial(put_and_crash, crashes)):
        assert status == 9
        entry = tree.put()
        assert files_in(entry.files) >= {".env", "lib/fix.py"} and not list(tree.path.parent.glob("*tree*"))
        history = entry.files / "lib" if (entry.files / "lib/.git").is_dir() else entry.folder / "git/modules/lib"
        assert Checkout(history).git("log", "-1", "--format=%H") == commit
        shutil.rmtree(tree.trash)
        shutil.copytree(original, tree.path)
        crashes += 1
    assert crashes > 5


def test_expiry_spares_a_folder_in_use_and_dates_a_damaged_entry_by_its_folder(near):
    entry = near.put()
    (entry.folder / "about.json").write_text("")
    asyncio.run(trash.expire(near.trash, time.time(), in_use=[]))
    asyncio.run(trash.expire(near.trash, entry.expires_at + 60, in_use=[str(entry.files / "src")]))
    assert [each.id for each in trash.entries(near.trash)] == ["a"]
    asyncio.run(trash.expire(near.trash, entry.expires_at + 60, in_use=[]))
    assert trash.entries(near.trash) == []
