"""From real git repositories to the name and the repositories under which a pull request is looked for."""

import asyncio
import os

import pytest

from roost.errors import RoostError
from roost.features.pulls import checkout_reader, remotes
from roost.system.git import Git
from support.projects import GIT_ENV, new_checkout


@pytest.fixture
def clone(tmp_path):
    clone = new_checkout(tmp_path / "clone")
    clone.remote("origin", "git@github.com:acme/widgets.git")
    clone.git("push", "origin", "main")
    clone.git("switch", "--create", "work", "--track", "origin/main")
    clone.commit("work.txt")
    (tmp_path / "ssh").write_text('#!/bin/sh\n[ "$2" = hub ] && echo hostname ssh.github.com || echo "hostname $2"\n')
    (tmp_path / "ssh").chmod(0o755)
    return clone


def read(clone):
    env = GIT_ENV | {"PATH": f"{clone.path.parent}:{os.environ['PATH']}", "GIT_DIR": "/nowhere"}
    found = asyncio.run(checkout_reader.read(Git(str(clone.path), env)))
    return found.remote_branch, [str(target) for target in found.targets]


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("https://github.com/acme/widgets", "github.com/acme/widgets"),
        ("https://me:secret@www.GitHub.com/acme/wid.gets.git/", "github.com/acme/wid.gets"),
        ("ssh://git@ssh.github.com:443/acme/widgets.git", "github.com/acme/widgets"),
        ("git@git.example:acme/widgets.git", "git.example/acme/widgets"),
        ("https://git.example:8443/acme/widgets.git", "git.example:8443/acme/widgets"),
        ("git@hub:acme/widgets.git", "github.com/acme/widgets"),
        ("gh:acme/widgets", "github.com/acme/widgets"),
        ("git@gitlab.com:acme/widgets.git", None),
        ("/srv/acme/widgets.git", None),
    ],
)
def test_addresses(clone, url, named):
    clone.git("config", "url.https://github.com/.insteadOf", "gh:")
    clone.git("remote", "set-url", "origin", url)
    assert read(clone) == ("work", [named] if named else [])


def test_an_upstream_of_another_name_counts_only_if_the_branch_was_not_cut_from_it(clone):
    clone.git("push", "--set-upstream", "origin", "HEAD:published")
    assert read(clone)[0] == "published"
    clone.git("switch", "--create", "child", "--track", "origin/published")
    assert read(clone)[0] == "child"


@pytest.mark.parametrize("flags", [[], ["--set-upstream"]])
def test_a_fork_that_was_pushed_to_is_ours_and_another_with_that_branch_is_not(clone, flags):
    clone.remote("mine", "https://github.com/me/widgets")
    clone.remote("theirs", "https://github.com/stranger/widgets")
    clone.commit("theirs.txt")
    clone.git("push", "theirs", "work")
    clone.git("reset", "--hard", "HEAD~")
    assert "github.com/stranger/widgets" not in read(clone)[1]
    clone.git("push", *flags, "mine", "work")
    assert read(clone) == ("work", ["github.com/me/widgets"])


def test_a_push_address_or_an_address_in_place_of_a_remote(clone):
    clone.git("config", "remote.origin.pushurl", "git@github.com:me/widgets.git")
    assert read(clone)[1] == ["github.com/me/widgets"]
    clone.git("config", "branch.work.pushRemote", "https://github.com/friend/widgets.git")
    assert read(clone)[1] == ["github.com/friend/widgets"]


def test_a_detached_head_has_no_branch(clone):
    clone.git("switch", "--detach")
    assert read(clone) == (None, [])


@pytest.mark.parametrize("url", ["github.com/a/b/pull/12", " https://github.com/a/b/pull/12/files?w=1#r3\n"])
def test_a_pull_request_s_address_as_people_paste_it(url):
    assert remotes.pull_request(url) == (remotes.Repository("github.com", "a", "b"), 12)


@pytest.mark.parametrize("url", ["12", "https://github.com/a/b/issues/12", "https://github.com/a/b/pull/99999999999"])
def test_what_is_not_one_is_refused(url):
    with pytest.raises(RoostError, match="not the address of a pull request"):
        remotes.pull_request(url)
