"""A team of the pure core, whose members step as they do in the daemon."""

from roost.core.authority import Caller
from roost.core.conditions import Condition, Readiness
from roost.core.teams import mandate, steering, verbs
from roost.core.teams.team import Member, Team
from support.script import Script

OWNER, LEAD = Caller(), Caller("lead", "lead")


class Crew:
    def __init__(self, *workers, auto=True):
        self.team, self.tasks = None, {}
        self.members = {name: Script(name=name, crew=self) for name in ("lead", *workers)}
        self.lead = self.members["lead"]
        team = Team("t", "crew", 0, Member("lead", "lead"), (), auto, mandate=mandate.fresh(self.lead.facts))
        self.put(verbs.joined(team, [Member(name, name) for name in workers]))

    def __getitem__(self, name):
        return self.members[name]

    def put(self, team):
        """Every member steps after a change."""
        if team != self.team:
            self.tasks |= {task.id: task for task in team.tasks}
            self.team = steering.forget_ended(team)
            for member in self.members.values():
                member.hear()
        return self

    def send(self, worker, caller=OWNER, check=None):
        id = f"task-{len(self.tasks) + 1}"
        self.put(verbs.sent(self.team, caller, id, worker, f"Do {id}", Condition(check), 0, None))
        return id

    def message(self, id, caller=OWNER, text="One more thing"):
        return self.put(verbs.followed_up(self.team, caller, self.tasks[id], text, 0))

    def release(self, id, caller=OWNER):
        return self.put(verbs.released(self.team, caller, self.tasks[id], Readiness("done"), 0))

    def cancel(self, id, caller=OWNER):
        return self.put(verbs.cancelled(self.team, caller, self.tasks[id], 0))

    def state(self, id):
        task = self.tasks[id]
        return f"{task.state}/{task.reason}" if task.reason else task.state
