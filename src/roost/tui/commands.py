"""The keys that look at sessions and steer them."""

import os
import secrets
import shlex
from collections.abc import Callable

from rich.text import Text

from roost import RoostError, views
from roost.tui import keys, labels
from roost.tui.canvas import label, laid_out, paragraphs
from roost.tui.command_context import Desk
from roost.tui.dialogs import Confirm, Form, Prompt, Reader
from roost.tui.key_guard import Guard
from roost.tui.outbox_dialog import Outbox

_NEW_SESSION = {
    "folder": "where it works",
    "prompt": "none",
    "name": "after the folder",
    "worktree": "none; name a branch to work in a worktree of its own",
    "agent": "the default; or name an agent or a profile",
    "flags": "none; these go to the agent",
}


class BoardCommands:
    def __init__(self, desk: Desk, home: str) -> None:
        self._desk, self._view, self._list, self._home = desk, desk.view, desk.view.overview, home
        self._refused: dict[str, str] = {}
        self._retries = Retries()

    async def down(self) -> None:
        self._list.step(1)

    async def up(self) -> None:
        self._list.step(-1)

    async def first(self) -> None:
        self._list.step(-len(self._list.sessions))

    async def last(self) -> None:
        self._list.step(len(self._list.sessions))

    async def next_yours(self) -> None:
        if not self._list.step_to_yours():
            self._desk.say("Nothing here needs you.")

    async def page_down(self) -> None:
        self._page(1)

    async def page_up(self) -> None:
        self._page(-1)

    async def filter(self) -> None:
        def apply(text: str) -> None:
            if (wanted := " ".join(text.split())) != self._view.filter:
                self._view.filter = wanted
                self._view.show()

        prompt = Prompt("Filter", "enter keep · esc show all", self._view.filter, apply)
        await self._desk.app.push_screen(prompt, lambda text: apply(text or ""))

    async def clear_filter(self) -> None:
        self._view.filter = ""
        self._view.show()

    async def help(self) -> None:
        await self._desk.open(Reader("Keys", keys.help_rows))

    async def quit(self) -> None:
        self._desk.app.exit()

    async def start_daemon(self) -> None:
        self._desk.call("Starting the daemon", self._desk.link.start_daemon, lambda _: self._desk.notify(Text()))

    async def create(self) -> None:
        """What the daemon refused is offered again, to be corrected."""
        session = self._list.selected
        here = labels.folder(labels.origin(session) if session else os.environ.get("PWD", "."), self._home)
        values, self._refused = self._refused or {"folder": here}, {}
        await self._desk.open(Form("Start an agent", "start", _NEW_SESSION, values), self._start)

    def _start(self, values: dict[str, str]) -> None:
        select, key = self._list.expect(), self._retries.key_for("start", values)

        def request() -> views.Session:
            folder = values["folder"]
            folder = self._home + folder[1:] if f"{folder}/".startswith("~/") else folder
            name, agent, prompt = (values[field] or None for field in ("name", "agent", "prompt"))
            worktree, args = values["worktree"] or False, _words(values["flags"])
            return self._desk.client.new(
                folder, name=name, agent=agent, prompt=prompt, worktree=worktree, args=args, key=key
            )

        def started(session: views.Session) -> None:
            self._desk.say(f"{session['name']} has started.")
            select(session["name"])

        def refused() -> None:
            self._refused = values
            self._retries.note_failure("start", values, key)

        self._desk.call("Starting an agent", request, started, refused)

    def _page(self, pages: int) -> None:
        if self._view.ask_panel.draft:
            self._view.ask_panel.turn_page(pages)
        else:
            self._list.step(pages * max(1, self._list.size.height - 1))


class SessionCommands:
    """Each acts on the session that was selected when its key was pressed."""

    def __init__(self, desk: Desk, after_attaching: Callable[[], None], new_guard: Callable[[], Guard]) -> None:
        self._desk, self._client, self._after_attaching = desk, desk.client, after_attaching
        self._unsent: dict[str, str] = {}
        self._new_guard, self._retries = new_guard, Retries()

    async def attach(self, name: str, session: views.Session) -> None:
        def attach(command: list[str]) -> None:
            self._desk.lend_terminal(command)
            self._after_attaching()

        self._desk.call(f"Attaching to {name}", lambda: self._client.attach_command(name), attach)

    async def send(self, name: str, session: views.Session) -> None:
        """Text that was not sent, for whatever reason, is there the next time."""

        def keep(text: str) -> None:
            self._unsent[name] = text

        def sent(message: views.Message) -> None:
            hold, others = message["hold"], message["others_held"]
            said = f"Queued for {name}" + (f", and held: {labels.words(hold['reason'])}." if hold else ".")
            self._desk.say(said + (f" {labels.count(others, 'message')} still held: press o." if others else ""))

        def send(text: str) -> None:
            def failed() -> None:
                keep(text)
                self._retries.note_failure(name, text, key)

            keep("")
            if text.strip():
                key = self._retries.key_for(name, text)
                self._desk.call(f"Sending to {name}", lambda: self._client.send(name, text, key=key), sent, failed)

        how = "enter send · ctrl+j new line · esc keep for later"
        await self._desk.open(Prompt(f"Send to {name}", how, self._unsent.get(name, ""), keep), send)

    async def outbox(self, name: str, session: views.Session) -> None:
        await self._desk.open(Outbox(name, self._desk.link, self._new_guard()))

    async def read(self, name: str, session: views.Session) -> None:
        if (answer := session["last_answer"]) is None:
            self._desk.say(f"{name} has not answered yet.", "yellow")
            return
        self._desk.link.call(lambda: self._client.read(name), lambda _: None, self._desk.complain)
        title = f"The last answer of {name}"
        await self._desk.open(Reader(title, lambda width: laid_out(paragraphs(answer, "markdown"), width)))

    async def interrupt(self, name: str, session: views.Session) -> None:
        self._steer(f"Interrupting {name}", lambda: self._client.interrupt(name))

    async def dismiss(self, name: str, session: views.Session) -> None:
        self._steer(f"Dismissing the background work of {name}", lambda: self._client.dismiss(name))

    async def resume(self, name: str, session: views.Session) -> None:
        self._steer(f"Resuming {name}", lambda: self._client.resume(name))

    async def stop(self, name: str, session: views.Session) -> None:
        def stop(_: bool) -> None:
            self._desk.call(f"Stopping {name}", lambda: self._client.stop(name), self._say_stopped)

        def remove(_: bool) -> None:
            self._desk.call(f"Removing {name}", lambda: self._client.rm(name), self._say_removed)

        cancels = f" This cancels {labels.count(session['queued'], 'queued message')}." if session["queued"] else ""
        if session["state"] == "exited":
            lost = f"roost forgets the session and its turns.{cancels}"
            if session["worktree"]:
                lost += " Its worktree goes to the trash, unless it has uncommitted or unpushed work."
            await self._desk.open(Confirm(f"Remove {name}?", lost, "remove"), remove)
        else:
            ends = f"The agent ends, and its records are kept.{cancels}"
            await self._desk.open(Confirm(f"Stop {name}?", ends, "stop"), stop)

    def _say_stopped(self, stopped: views.Stopped) -> None:
        said, cancelled = f"{stopped['name']}: {labels.status(stopped).plain}.", len(stopped["cancelled"])
        self._desk.say(said + (f" {labels.count(cancelled, 'message')} cancelled: press o." if cancelled else ""))

    def _say_removed(self, removed: views.Removed) -> None:
        """It stays until the next key, since the board cannot show it again."""
        said = [f"{removed['name']} is removed."]
        if folder := removed["trash"]["path"] if removed["trash"] else removed["kept_folder"]:
            said.append(f"Its files are in {folder}")
        said += [f"Cancelled: {message['text']}" for message in removed["cancelled"]]
        self._desk.notify(labels.joined(label(part, "green") for part in said))

    def _steer(self, doing: str, request: Callable[[], views.Session]) -> None:
        self._desk.call(doing, request, lambda now: self._desk.say(f"{now['name']}: {labels.status(now).plain}."))


def _words(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise RoostError(
            "bad_text", f"cannot read the flags: {str(error).lower()}", "Write them as in a shell."
        ) from None


class Retries:
    def __init__(self) -> None:
        self._failed: dict[str, tuple[object, str]] = {}  # by form: its last request, and that request's key

    def key_for(self, form: str, request: object) -> str:
        """A new key, unless the form's last request was the same and failed. Asking twice on purpose is done twice."""
        failed, key = self._failed.pop(form, (None, ""))
        return key if failed == request else secrets.token_hex(8)

    def note_failure(self, form: str, request: object, key: str) -> None:
        self._failed[form] = request, key
