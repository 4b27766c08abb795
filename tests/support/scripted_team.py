"""A team of the pure core, whose members step as they do in the daemon."""

from roost.core.authority import Caller
from roost.core.feature import Record
from roost.features.checks.conditions import Condition, PullReadiness
from roost.features.teams import actions, mandate
from roost.features.teams.feature import TEAMS
from roost.features.teams.team import Member, Team
from support.scripted_session import Script, new_world

OWNER, LEAD = Caller(), Caller("lead", "lead")


class ScriptedTeam:
    def __init__(self, *workers, auto=True):
        self.world, self.tasks = new_world(), {}
        self.members = {
            name: Script(name=name, world=self.world, on_record=self._on_record) for name in ("lead", *workers)
        }
        self.lead = self.members["lead"]
        team = Team("t", "crew", 0, Member("lead", "lead"), (), auto, mandate=mandate.initial(self.lead.facts))
        self.put(actions.add_workers(team, [Member(name, name) for name in workers]))

    def __getitem__(self, name):
        return self.members[name]

    @property
    def team(self):
        return self.world.of(TEAMS)["t"]

    def put(self, team):
        self.lead.hear(records=[Record(TEAMS, team.id, team)])
        return self

    def _on_record(self, stepped):
        """Every member steps after a change to the team."""
        if stepped.record.feature is TEAMS and stepped.has_changed:
            self.tasks |= {task.id: task for task in stepped.record.state.tasks}
            for member in self.members.values():
                member.hear()

    def send(self, worker, caller=OWNER, check=None):
        id = f"task-{len(self.tasks) + 1}"
        self.put(actions.send_task(self.team, caller, id, worker, f"Do {id}", Condition(check), self[worker].now, None))
        return id

    def message(self, id, caller=OWNER, text="One more thing"):
        return self.put(actions.follow_up(self.team, caller, self.tasks[id], text, self[self.tasks[id].worker].now))

    def release(self, id, caller=OWNER):
        return self.put(actions.release_task(self.team, caller, self.tasks[id], PullReadiness("done"), 0))

    def cancel(self, id, caller=OWNER):
        return self.put(actions.cancel_task(self.team, caller, self.tasks[id], 0))

    def state(self, id):
        task = self.tasks[id]
        return f"{task.state}/{task.reason}" if task.reason else task.state
