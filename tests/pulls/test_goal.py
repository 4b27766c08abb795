"""Goals and tasks that wait for a pull request."""

from support.model_steps import bash, call, say
from support.world import until

FIX = call(bash("git commit --allow-empty -m Fix && git push origin HEAD"))


def test_an_agent_goes_from_a_failing_check_to_ready_and_spends_nothing_while_ci_runs(project):
    world, pull = project.world, project.repository.pull("a", check=None)
    project.configure(poll=1)
    a = project.agent(allow="Bash")
    a.checkout.push()
    pull.check("test", "FAILURE", log=f"AssertionError {world.play('fix', FIX, say('Pushed'))}")
    failed = pull.head
    world.roost("goal", "start", "a", world.play("p", say("Looks fine to me")), "--until-ready")
    until(lambda: pull.head != failed, a.report)
    pull.check("test", "IN_PROGRESS")
    until(lambda: a["goal"]["hold"] == "ci", a.report)
    a.is_read_again()
    assert (a["goal"]["continuations"], a["move"], len(a.turns())) == (1, "ci", 2)
    pull.check("test")
    done = world.json("goal", "wait", "a")
    assert (done["state"], done["reason"], done["continuations"]) == ("done", "ready", 1)
    assert "> AssertionError" in world.heard()


def test_one_that_was_merged_before_the_goal_does_not_end_it_and_one_that_is_closed_pauses_it(project):
    world, old = project.world, project.repository.pull("a")
    a = project.agent()
    a.shows("ready")
    old.close("MERGED")
    a.shows("merged")
    world.client.goal_start("a", "Do more", until_ready=True, max=1)
    assert world.client.goal_wait("a")["reason"] == "cap"
    assert "no open pull request yet" in a.turns()[-1]["prompt"]
    new = project.repository.pull("a", check="IN_PROGRESS")
    a.shows("ci_pending")
    world.client.goal_resume("a", max=2)
    new.close()
    assert world.client.goal_wait("a")["reason"] == "pull_request"


def test_a_task_is_released_only_once_its_pull_request_is_ready(project):
    world, pull = project.world, project.repository.pull("a", check="IN_PROGRESS")
    project.agent(), world.claude("lead")
    world.client.team_create("crew", "lead", ["a"], auto=False)
    world.roost("team", "send", "a", "Ship it", "--until-ready")
    until(lambda: world.client.team_task("a")["state"] == "reported")
    assert (world.refusal("team", "release", "a")["code"], world.client.team_inbox()) == ("condition_unmet", [])
    pull.check()
    world.roost("team", "wait", "a")
    assert world.json("team", "release", "a")["state"] == "completed"
