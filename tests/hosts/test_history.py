"""Archiving and searching the sessions of another machine."""

import pytest

from support.projects import new_checkout
from support.releases import Release


@pytest.mark.real_cli("claude")
def test_a_hosts_session_is_archived_found_and_resumed_from_here(world, box):
    repo = new_checkout(box.folder("work/repo"))
    folder = world.client.new(repo.path, host="box", name="a", worktree="work", trust=True)["folder"]
    world.client.send("box/a", "Remember the héron", wait=True)
    assert world.json("archive", "box/a")["kept_branch"] == "work"
    assert world.json("ls") == [] and [session["name"] for session in world.json("ls", "--archived")] == ["box/a"]
    assert [(hit["session"], hit["archived"]) for hit in world.json("search", "HÉRON & remember")] == [("box/a", True)]
    repo.git("branch", "-D", "work")
    assert "the branch work had been deleted" in world.roost("resume", "box/a").stderr
    assert [session["folder"] for session in world.json("ls")] == [folder]
    assert world.client.send("box/a", "Go on", wait=True)["turn"] == 2


@pytest.mark.cold_start  # a forked daemon would be of this version
def test_a_host_that_knows_neither_is_left_out_and_named(world, far):
    older = Release(far, "older", "0.1.0").edit("features/search/plugin.py", '"/search"', '"/other"')
    older.edit("api/app.py", "archive, trash, ", "trash, ").use()
    world.roost(*far.joining)
    world.client.new(far.folder("work/a"), host="box")
    assert world.refusal("archive", "box/a")["code"] == "host_incompatible"
    for command in (["search", "hello"], ["ls", "--archived"]):
        done = world.roost(*command, "--json")
        assert done.stdout == "[]\n" and "box is left out, because it has roost 0.1.0" in done.stderr
