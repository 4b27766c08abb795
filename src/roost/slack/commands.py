"""`/roost`. Each command gives what to tell the owner, in Slack's markup."""

import re
from dataclasses import dataclass

from roost.core.slack import Heard, Link
from roost.errors import RoostError
from roost.features.checks.conditions import Condition
from roost.features.goals import operations as goals
from roost.features.teams import task_operations, team_operations
from roost.operations import messages, sessions, slack
from roost.operations.context import Context
from roost.slack import cards, markup
from roost.slack.links import Links
from roost.slack.words import Words
from roost.views.teams import Team

USAGE = {
    "ls": "/roost ls",
    "new": "/roost new FOLDER [--name NAME] [--agent AGENT] [--worktree] [PROMPT]",
    "interrupt": "/roost interrupt [NAME]",
    "stop": "/roost stop [NAME]",
    "outbox": "/roost outbox [resume [ID…] | cancel [ID…] | retry ID…]",
    "goal": "/roost goal [show | pause | resume [--max N] | stop"
    ' | start [--check "CMD"] [--until-ready] [--max N] TEXT]',
    "team": "/roost team [show | create TEAM WORKER… | add WORKER… | remove WORKER… | drain | resume | close"
    " | send WORKER TEXT | release TASK | cancel TASK]",
    "share": "/roost share [--off] [@PERSON…]",
    "help": "/roost help",
}
_HELP = "Write in a session's channel to prompt it. These are about that session, unless you name another:"
_PERSON = re.compile(r"<@(\w+)(?:\|([^<>]*))?>")


async def run(links: Links, ctx: Context, heard: Heard) -> str:
    words = Words(markup.decoded(heard.text))
    name = (words.next() or "help").lower()
    if name not in USAGE:
        raise words.misuse(f"there is no command {name}")
    words.usage = USAGE[name]
    said: str = await getattr(_Command(links, ctx, heard, words), name)()
    return said


@dataclass(frozen=True)
class _Command:
    links: Links
    ctx: Context
    heard: Heard
    words: Words

    @property
    def here(self) -> Link:
        if link := self.links.in_channel(self.heard.channel):
            return link
        raise RoostError("bad_command", "this is no session's channel", "`/roost ls` lists those.")

    async def help(self) -> str:
        return "\n".join([_HELP, *(f"`{usage}`" for usage in USAGE.values())])

    async def ls(self) -> str:
        channels = {link["session"]: f" · <#{link['channel']}>" for link in self.links.listed() if link["channel"]}
        lines = [cards.standing(view) + channels.get(view["name"], "") for view in sessions.list_all(self.ctx)]
        return "\n".join(lines) or "No sessions. `/roost new FOLDER` starts one."

    async def new(self) -> str:
        words, flags = self.words, (("name", "agent"), ("worktree",))
        words.read_options(*flags)
        folder = words.required("the folder")
        words.read_options(*flags)
        session = await slack.start(
            self.ctx,
            folder,
            name=words.option("name"),
            agent=words.option("agent"),
            in_worktree="worktree" in words.options,
            prompt=words.prose or None,
        )
        link = await self.links.link(session)
        if link["channel"]:
            return f"*{session.spec.name}* has started, in <#{link['channel']}>"
        return f"*{session.spec.name}* has started, with no channel yet: {markup.escaped(link['problem'] or '')}"

    async def interrupt(self) -> str:
        return cards.standing(await sessions.interrupt(self.ctx, self._named()))

    async def stop(self) -> str:
        stopped = await sessions.stop(self.ctx, self._named())
        return "\n".join([cards.standing(stopped), *cards.message_lines(stopped["cancelled"])])

    async def outbox(self) -> str:
        ctx, name = self.ctx, self.here.name
        verb, *ids = self.words.all() or ["show"]
        match verb.lower():
            case "show" if not ids:
                listed = messages.list_all(ctx, name, include_ended=False)
            case "resume":
                listed = messages.resume(ctx, name, ids or None)
            case "cancel":
                listed = messages.cancel(ctx, name, ids or None)
            case "retry" if ids:
                listed = messages.retry(ctx, name, ids)
            case _:
                raise self.words.misuse("that is nothing to do with the outbox")
        return "\n".join(cards.message_lines(listed)) or f"No message waits for *{name}*."

    async def goal(self) -> str:
        ctx, name, words = self.ctx, self.here.name, self.words
        match (words.next() or words.prose or "show").lower():
            case "start":
                condition = self._condition("max")
                goal = await goals.start(ctx, name, words.prose, condition, max=self._cap())
            case "resume" if not words.all(("max",)):
                goal = goals.resume(ctx, name, self._cap())
            case "show" | "pause" | "stop" as verb if not words.prose:
                goal = {"show": goals.show, "pause": goals.pause, "stop": goals.stop}[verb](ctx, name)
            case _:
                raise words.misuse("a new goal begins with the word start")
        return cards.goal(goal)

    async def team(self) -> str:
        ctx, words = self.ctx, self.words
        match verb := (words.next() or "show").lower():
            case "create":
                name, workers = words.required("the team's name"), self._workers("coordinator")
                lead = words.option("coordinator") or self.here.name
                return self._described(team_operations.create(ctx, name, lead, workers, True, None))
            case "send":
                worker = words.required("the worker")
                condition = self._condition()
                return cards.task_line(await task_operations.send(ctx, worker, words.prose, condition, None))
            case "release" | "cancel":
                act = task_operations.release if verb == "release" else task_operations.cancel
                return cards.task_line(await act(ctx, words.required("the task or its worker"), None, None))
            case "add":
                return self._described(team_operations.add(ctx, self._team(), self._workers(), None))
            case "remove":
                return self._described(team_operations.remove(ctx, self._team(), self._workers(), False, None))
            case "show" | "tasks":
                return self._described(team_operations.show(ctx, words.next() or self._team()))
            case "drain":
                return self._described(team_operations.set_state(ctx, words.next() or self._team(), "draining", None))
            case "resume":
                return self._described(team_operations.set_state(ctx, words.next() or self._team(), "open", None))
            case "close":
                return self._described(team_operations.set_state(ctx, words.next() or self._team(), "closed", None))
        raise words.misuse(f"a team has no verb {verb}")

    async def share(self) -> str:
        link, people = self.here, {id: name or id for id, name in _PERSON.findall(self.heard.text)}
        rest = Words(_PERSON.sub("", self.heard.text), self.words.usage)
        if len(rest.all(switches=("off",))) > 1 or ("off" in rest.options and not people):
            raise rest.misuse("pick each person from the list that @ brings up")
        if "off" in rest.options:
            kept = {id: name for id, name in link.collaborators.items() if id not in people}
        else:
            kept = link.collaborators | {id: " ".join(markup.decoded(name).split()) for id, name in people.items()}
        self.links.share(link, kept)
        names = markup.escaped(", ".join(kept.values()))
        return f"You and {names} may prompt *{link.name}*." if kept else f"Only you may prompt *{link.name}*."

    def _named(self) -> str:
        names = self.words.all()
        if len(names) > 1:
            raise self.words.misuse("name one session")
        return names[0] if names else self.here.name

    def _condition(self, *also_valued: str) -> Condition:
        self.words.read_options(("check", *also_valued), ("until-ready",))
        return Condition(self.words.option("check"), "until-ready" in self.words.options)

    def _cap(self) -> int | None:
        if (given := self.words.option("max")) is None:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", given):
            raise self.words.misuse("--max takes a number")
        return int(given)

    def _workers(self, *valued: str) -> list[str]:
        return self.words.all(("worker", *valued)) + self.words.options.get("worker", [])

    def _team(self) -> str:
        """That of the channel's session, and elsewhere the only one."""
        link = self.links.in_channel(self.heard.channel)
        if link is None:
            return team_operations.OWN
        if team := team_operations.of_session(self.ctx, link.session):
            return team.name
        raise RoostError("unknown_team", f"{link.name} is in no team", "`/roost team create` forms one.")

    def _described(self, team: Team) -> str:
        members = f"*{team['coordinator']}* coordinates {', '.join(team['workers']) or 'nobody'}"
        listed = task_operations.list_all(self.ctx, team["name"])
        active = (task for task in listed if task["state"] not in ("completed", "failed", "cancelled"))
        return "\n".join([f"Team *{team['name']}* is {team['state']}: {members}.", *map(cards.task_line, active)])
