"""Which pull request the client finds for a branch."""

import pytest

from roost.features.pulls.remotes import Repository
from support.github.watcher import FORK, WIDGETS, urls


def test_the_open_one_is_preferred_whatever_its_age(watcher, widgets):
    old = widgets.pull("work", at=1e9)
    widgets.pull("work").close("MERGED")
    assert urls(watcher.poll()) == [old.url]


def test_a_closed_one_counts_only_if_it_closed_lately(watcher, widgets):
    pull = widgets.pull("work")
    pull.close("MERGED", ago=30 * 86400)
    assert urls(watcher.poll(head=pull.head)) == []
    pull.close("MERGED", ago=600)
    assert urls(watcher.poll(head="0" * 40)) == []
    assert urls(watcher.poll(head=pull.head)) == [pull.url]


def test_a_new_one_replaces_the_one_that_was_closed(watcher, widgets):
    widgets.pull("work").close()
    assert watcher.status() == "closed"
    again = widgets.pull("work")
    assert urls(watcher.poll()) == [again.url]


def test_ours_is_found_among_a_hundred_strangers_forks(github, watcher, widgets):
    for number in range(101):
        widgets.pull("work", github.repository(f"stranger{number}/widgets", parent=widgets))
    assert urls(watcher.poll()) == []
    ours = widgets.pull("work")
    assert urls(watcher.poll()) == [ours.url]


@pytest.mark.parametrize("remotes", [(FORK,), (FORK, WIDGETS), (FORK, Repository("github.com", "gone", "away"))])
def test_one_from_our_fork_is_found_in_its_parent(github, watcher, widgets, remotes):
    widgets.pull("work")
    ours = widgets.pull("work", github.repository("me/widgets", parent=widgets))
    assert urls(watcher.poll(remotes=remotes)) == [ours.url]


def test_the_default_branch_has_none(watcher, widgets):
    widgets.pull("main", base="release")
    assert urls(watcher.poll("main")) == []


def test_a_renamed_repository_is_followed(watcher, widgets):
    pull = widgets.pull("work", check="IN_PROGRESS")
    assert watcher.status() == "ci_pending"
    widgets.rename("apex/gadgets")
    pull.check()
    assert (watcher.status(), urls(watcher.poll())) == ("ready", ["https://github.com/apex/gadgets/pull/1"])
    watcher.known.clear()
    assert watcher.status() == "ready"


def test_a_branch_s_name_is_only_ever_a_value(github, watcher, widgets):
    pull = widgets.pull(branch := 'x"){id}#$id')
    assert urls(watcher.poll(branch)) == [pull.url]
    assert not any(branch in request.query for request in github.requests)


def test_a_missing_repository_is_named(watcher):
    trouble = watcher.poll().trouble
    assert trouble.code == "no_access" and "acme/widgets" in trouble.message
