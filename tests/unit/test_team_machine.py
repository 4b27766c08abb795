"""No sequence of events gives authority without an owner's prompt, or binds two tasks to one worker."""

import contextlib

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from roost import RoostError
from roost.core import signals as s
from roost.core.authority import Caller
from roost.features.teams.task import TRANSITIONS
from support.scripted_team import LEAD, OWNER, ScriptedTeam

WORKERS = st.sampled_from(["a", "b"])
MEMBERS = st.sampled_from(["lead", "lead", "a", "b"])
CALLERS = st.sampled_from([OWNER, LEAD, LEAD, Caller("a", "a")])


class TeamLife(RuleBasedStateMachine):
    """`may_delegate` is the specification, kept apart from the code that it judges."""

    def __init__(self):
        super().__init__()
        self.crew, self.count = ScriptedTeam("a", "b"), 0
        self.owner_has_prompted = self.may_delegate = False
        self.delivered = []

    def began(self, name, is_owners=False, is_wake=False):
        if name == "lead":
            self.owner_has_prompted |= is_owners
            self.may_delegate = is_owners or (is_wake and self.owner_has_prompted)

    @rule(name=MEMBERS, sender=st.sampled_from(["owner", "session:a", "collaborator"]))
    def someone_sends(self, name, sender):
        self.count += 1
        self.crew[name].post(f"message {self.count}", sender)

    @rule(name=MEMBERS)
    def the_outbox_delivers(self, name):
        if message := (member := self.crew[name]).messages.get(member.next_action):
            if message.carries("task"):
                task = self.crew.team.task_of(name)
                self.delivered.append((task.id, task.generation))
            member.take() if message.nudges else member.deliver(message.id)
            self.began(name, message.sender == "owner", message.carries("wake"))

    @rule(name=MEMBERS, kind=st.sampled_from(["person", "channel", "notification"]))
    def a_prompt_arrives(self, name, kind):
        self.count += 1
        member = self.crew[name]
        text = {"person": "", "channel": "<channel>", "notification": "<task-notification>"}[kind] + str(self.count)
        if member.facts.turn:
            member.also(text, is_notification=kind == "notification")
            self.may_delegate &= name != "lead" or kind == "notification"
        elif not member.facts.exit:
            {"person": member.typed, "channel": member.begin, "notification": member.notified}[kind](text)
            self.began(name, is_owners=kind == "person")

    @rule(name=MEMBERS, outcome=st.sampled_from(["finished"] * 4 + ["failed", "interrupted"]))
    def a_turn_ends(self, name, outcome):
        if self.crew[name].facts.turn:
            self.crew[name].end(outcome).wait(3)
            self.may_delegate &= name != "lead"

    @precondition(lambda self: self.count > 12)
    @rule(name=WORKERS)
    def a_worker_dies(self, name):
        self.crew[name].hear(s.Exited(137))

    @rule(worker=WORKERS, caller=CALLERS)
    def someone_delegates(self, worker, caller):
        is_allowed = caller is OWNER or (caller is LEAD and self.may_delegate)
        try:
            self.crew.send(worker, caller)
        except RoostError as error:
            assert not is_allowed or error.code in ("budget_spent", "limit_reached")
        else:
            assert is_allowed

    @rule(
        worker=WORKERS,
        caller=CALLERS,
        verb=st.sampled_from([ScriptedTeam.message, ScriptedTeam.release, ScriptedTeam.release, ScriptedTeam.cancel]),
    )
    def someone_steers(self, worker, caller, verb):
        if task := self.crew.team.task_of(worker):
            with contextlib.suppress(RoostError):
                verb(self.crew, task.id, caller)
                assert caller is OWNER or (caller is LEAD and (self.may_delegate or verb is not ScriptedTeam.message))

    @invariant()
    def authority_is_as_specified(self):
        assert (self.crew.team.mandate.grant is not None) == self.may_delegate

    @invariant()
    def no_worker_has_two_tasks_and_none_is_given_twice(self):
        bound = [task.worker for task in self.crew.team.active if task.state != "queued" or task.sent_generation]
        assert len(bound) == len(set(bound))
        assert len(self.delivered) == len(set(self.delivered))

    @invariant()
    def every_history_follows_the_table(self):
        for task in self.crew.tasks.values():
            for before, after in zip(task.history, task.history[1:], strict=False):
                assert after.state in TRANSITIONS[before.state].values()


TestTeamLife = TeamLife.TestCase
TestTeamLife.settings = settings(max_examples=settings().max_examples * 3 // 2, stateful_step_count=60)
