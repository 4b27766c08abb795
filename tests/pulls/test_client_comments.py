"""How the client reads titles, threads and comments, and who may write to the repository."""

import pytest

from support.github import model
from support.github.schema import Refusal
from support.github.watcher import without


def writers(pull):
    said = [*pull.comments, *(comment for thread in pull.threads for comment in thread.comments)]
    return [comment.body for comment in said if comment.author.can_write]


def test_threads_and_their_comments_are_paged(watcher, widgets):
    pull = widgets.pull("work")
    for _ in range(100):
        pull.thread("alice", "done").is_resolved = True
    thread = pull.thread("alice", "first")
    for number in range(110):
        thread.reply("alice", f"reply {number}")
    assert [thread.comments[-1].body for thread in watcher.pull().threads] == ["reply 109"]
    pull.threads.remove(thread)
    assert watcher.status() == "ready"


def test_write_access_is_asked_about_and_not_inferred_from_membership(watcher, widgets):
    pull = widgets.pull("work")
    for author in ("alice", "reader", None):
        pull.comment(author, "hello")
    assert [(c.author.login, c.author.can_write) for c in watcher.pull().comments] == [
        ("alice", True),
        ("reader", False),
        ("ghost", False),
    ]


def test_write_access_shown_by_a_review_counts_where_the_token_may_not_ask(monkeypatch, watcher, widgets):
    def refuse(info, **arguments):
        raise Refusal("FORBIDDEN", "Must have push access to view repository collaborators.")

    without(monkeypatch, model.Repository, collaborators=refuse)
    pull = widgets.pull("work")
    pull.review("alice", "APPROVED")
    for author in ("alice", "reader"):
        pull.comment(author, f"by {author}")
    assert writers(watcher.pull()) == ["by alice"]


def test_write_access_is_asked_about_for_a_thread_with_no_review(monkeypatch, watcher, widgets):
    without(monkeypatch, model.Comment, pullRequestReview=None, authorCanPushToRepository=None)
    pull = widgets.pull("work")
    pull.thread("alice", "by alice").reply("reader", "by reader")
    assert writers(watcher.pull()) == ["by alice"]


@pytest.mark.parametrize(("association", "expected"), [("COLLABORATOR", ["hello"]), ("CONTRIBUTOR", [])])
def test_a_server_with_no_list_of_collaborators(monkeypatch, watcher, widgets, association, expected):
    without(monkeypatch, model.Repository, collaborators=None)
    without(monkeypatch, model.Comment, authorAssociation=association)
    widgets.pull("work").comment("bob", "hello")
    assert writers(watcher.pull()) == expected


def test_the_token_s_account_is_known_by_its_login_too(monkeypatch, watcher, widgets):
    without(monkeypatch, model.Comment, viewerDidAuthor=False)
    widgets.pull("work").thread("alice", "Why?").reply("me", "Because")
    assert [comment.author.is_self for comment in watcher.pull().threads[0].comments] == [False, True]


def test_half_a_character_is_replaced(watcher, widgets):
    widgets.pull("work", title="cut \ud83d")
    assert watcher.pull().title == "cut ?"
