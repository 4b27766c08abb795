"""`roost pr merge`."""

from support.model_steps import bash, call, say
from support.world import until


def test_merging_takes_only_the_head_that_was_shown_as_ready(project):
    world, pull = project.world, project.repository.pull("a", fixed_head="a" * 40, check="FAILURE")

    def push(head):
        with project.github.lock:
            pull.fixed_head = head * 40
            pull.check()

    a = project.agent(allow="Bash")
    assert "failed: CI / test" in world.refusal("pr", "merge", "a")["message"]
    pull.check()
    world.roost("wait", "a", "--until", "ready")
    push("b")
    until(lambda: world.client.ls()[0]["pull_requests"][0]["head"] == "b" * 40)
    assert world.refusal("pr", "merge", "a")["code"] == "head_moved"
    assert "bbbbbbbbbbbb" in world.roost("pr", "show", "a").stdout
    assert world.refusal("pr", "merge", "a", "--head", "a" * 7)["code"] == "head_moved"
    assert "not a commit's id" in world.refusal("pr", "merge", "a", "--head", "b")["message"]
    project.github.outage = 503
    assert "503" in world.refusal("pr", "merge", "a")["message"]
    assert not any(request.query.startswith("mutation") for request in project.github.requests)
    project.github.outage = None
    project.github.before_answering = lambda query: query.startswith("mutation") and push("c")
    assert "Head branch was modified" in world.refusal("pr", "merge", "a")["message"]
    project.github.before_answering = lambda query: None
    a.answer_to(world.play("p", call(bash("roost pr merge a --json > said; true")), say("tried")))
    assert "forbidden" in (a.folder / "said").read_text() and pull.state == "OPEN"
    a.shows("ready")
    assert "merged" in world.roost("pr", "merge", "a").stdout
    assert (pull.merged_by_method, a["status"]) == ("SQUASH", "merged")


def test_merging_one_of_several_a_queue_and_removal_afterwards(project):
    world, queued = project.world, project.github.repository("acme/busy", has_merge_queue=True).pull("x")
    a = project.agent()
    a.checkout.push()
    own = project.repository.pull("a")
    a.shows("ready")
    world.client.pr_link("a", queued.url)
    assert world.refusal("pr", "merge", "a")["code"] == "which_pull_request"
    assert "merge queue" in world.roost("pr", "merge", "a", queued.url).stdout
    world.roost("pr", "merge", "a", own.url, "--method", "rebase")
    assert own.merged_by_method == "REBASE"
    project.git("push", "origin", "--delete", "a")  # and the merge has not been fetched
    assert world.client.rm("a", force=True)["saved"] is None and not a.folder.exists()
