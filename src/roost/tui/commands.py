"""The commands behind the board's keys: moving through the list, and acting on a session.

`keys.py` maps keys to them.
"""

import os
import secrets
import shlex
from collections.abc import Callable

from rich.text import Text

from roost import views
from roost.client.messages import HOLD_CAUSES
from roost.errors import BadInput
from roost.home import with_tilde
from roost.tui import keys, labels
from roost.tui.canvas import label, paragraphs, wrap_lines
from roost.tui.command_context import CommandContext
from roost.tui.dialogs import ConfirmDialog, FormDialog, PagerDialog, TextDialog
from roost.tui.key_guard import KeyGuard
from roost.tui.outbox_dialog import OutboxDialog

_NEW_SESSION_PLACEHOLDERS = {
    "folder": "where it works",
    "prompt": "none",
    "name": "the folder's name",
    "worktree": "none; name a branch to work in a worktree of its own",
    "agent": "the default; or name an agent or a profile",
    "flags": "none; these go to the agent",
}


class BoardCommands:
    """The commands that need no selected session."""

    def __init__(self, ctx: CommandContext, home: str) -> None:
        self._ctx, self._home = ctx, home
        self._main_screen, self._session_list = ctx.main_screen, ctx.main_screen.session_list
        self._rejected_form: dict[str, str] = {}
        self._idempotency_keys = IdempotencyKeys()

    async def down(self) -> None:
        self._session_list.step(1)

    async def up(self) -> None:
        self._session_list.step(-1)

    async def first(self) -> None:
        self._session_list.step(-len(self._session_list.sessions))

    async def last(self) -> None:
        self._session_list.step(len(self._session_list.sessions))

    async def next_waiting(self) -> None:
        if not self._session_list.select_next_waiting():
            self._ctx.show_notice("Nothing here needs you.")

    async def page_down(self) -> None:
        self._page(1)

    async def page_up(self) -> None:
        self._page(-1)

    async def filter(self) -> None:
        def apply(text: str) -> None:
            if (wanted := " ".join(text.split())) != self._main_screen.filter:
                self._main_screen.filter = wanted
                self._main_screen.show()

        prompt = TextDialog("Filter", "enter keep · esc show all", self._main_screen.filter, apply)
        await self._ctx.app.push_screen(prompt, lambda text: apply(text or ""))

    async def clear_filter(self) -> None:
        self._main_screen.filter = ""
        self._main_screen.show()

    async def help(self) -> None:
        await self._ctx.open(PagerDialog("Keys", keys.help_rows))

    async def quit(self) -> None:
        self._ctx.app.exit()

    async def start_daemon(self) -> None:
        self._ctx.call("Starting the daemon", self._ctx.daemon.start_daemon, lambda _: self._ctx.set_notice(Text()))

    async def create(self) -> None:
        """Open the form for a new session. If the last attempt failed, its values are filled in again."""
        session = self._session_list.selected
        here = with_tilde(labels.project_folder(session) if session else os.environ.get("PWD", "."), self._home)
        values, self._rejected_form = self._rejected_form or {"folder": here}, {}
        await self._ctx.open(FormDialog("Start an agent", "start", _NEW_SESSION_PLACEHOLDERS, values), self._start)

    def _start(self, values: dict[str, str]) -> None:
        select, key = self._session_list.deferred_selector(), self._idempotency_keys.key_for("start", values)

        def request() -> views.Session:
            folder = values["folder"]
            folder = self._home + folder[1:] if f"{folder}/".startswith("~/") else folder
            name, agent, prompt = (values[field] or None for field in ("name", "agent", "prompt"))
            worktree, args = values["worktree"] or False, _split_flags(values["flags"])
            return self._ctx.client.new(
                folder, name=name, agent=agent, prompt=prompt, worktree=worktree, args=args, key=key
            )

        def started(session: views.Session) -> None:
            self._ctx.show_notice(f"{session['name']} has started.")
            select(session["name"])

        def refused() -> None:
            self._rejected_form = values
            self._idempotency_keys.note_failure("start", values, key)

        self._ctx.call("Starting an agent", request, started, refused)

    def _page(self, pages: int) -> None:
        if self._main_screen.ask_panel.draft:
            self._main_screen.ask_panel.turn_page(pages)
        else:
            self._session_list.step(pages * max(1, self._session_list.size.height - 1))


class SessionCommands:
    """The commands that act on a session: always the one that was selected when the key was pressed."""

    def __init__(
        self, ctx: CommandContext, after_attaching: Callable[[], None], new_guard: Callable[[], KeyGuard]
    ) -> None:
        self._ctx, self._client, self._after_attaching = ctx, ctx.client, after_attaching
        self._unsent: dict[str, str] = {}
        self._new_guard, self._idempotency_keys = new_guard, IdempotencyKeys()

    async def attach(self, name: str, session: views.Session) -> None:
        def attach(command: list[str]) -> None:
            self._ctx.run_in_foreground(command)
            self._after_attaching()

        self._ctx.call(f"Attaching to {name}", lambda: self._client.attach_command(name), attach)

    async def send(self, name: str, session: views.Session) -> None:
        """Ask for a prompt and send it. Text that was not sent is restored the next time."""

        def keep(text: str) -> None:
            self._unsent[name] = text

        def sent(message: views.Message) -> None:
            hold, others = message["hold"], message["others_held"]
            notice = f"Queued for {name}."
            if hold:
                notice += f" Held: {HOLD_CAUSES.get(hold['reason'], labels.readable(hold['reason']))}."
            if others:
                notice += f" {labels.count(others, 'message')} still held: press o."
            self._ctx.show_notice(notice)

        def send(text: str) -> None:
            def failed() -> None:
                keep(text)
                self._idempotency_keys.note_failure(name, text, key)

            keep("")
            if text.strip():
                key = self._idempotency_keys.key_for(name, text)
                self._ctx.call(f"Sending to {name}", lambda: self._client.send(name, text, key=key), sent, failed)

        how = "enter send · ctrl+j new line · esc keep for later"
        await self._ctx.open(TextDialog(f"Send to {name}", how, self._unsent.get(name, ""), keep), send)

    async def outbox(self, name: str, session: views.Session) -> None:
        await self._ctx.open(OutboxDialog(name, self._ctx.daemon, self._new_guard()))

    async def read(self, name: str, session: views.Session) -> None:
        if (answer := session["last_answer"]) is None:
            self._ctx.show_notice(f"{name} has not answered yet.", "yellow")
            return
        self._ctx.daemon.call(lambda: self._client.read(name), lambda _: None, self._ctx.show_error)
        title = f"The last answer of {name}"
        await self._ctx.open(PagerDialog(title, lambda width: wrap_lines(paragraphs(answer, "markdown"), width)))

    async def interrupt(self, name: str, session: views.Session) -> None:
        self._ctx.call(f"Interrupting {name}", lambda: self._client.interrupt(name), self._report_status)

    async def dismiss(self, name: str, session: views.Session) -> None:
        description = f"Dismissing the background work of {name}"
        self._ctx.call(description, lambda: self._client.dismiss(name), self._report_status)

    async def resume(self, name: str, session: views.Session) -> None:
        self._ctx.call(f"Resuming {name}", lambda: self._client.resume(name), self._report_status)

    async def stop(self, name: str, session: views.Session) -> None:
        def stop(_: bool) -> None:
            self._ctx.call(f"Stopping {name}", lambda: self._client.stop(name), self._report_stopped)

        def remove(_: bool) -> None:
            self._ctx.call(f"Removing {name}", lambda: self._client.rm(name), self._report_removed)

        cancels = f" This cancels {labels.count(session['queued'], 'queued message')}." if session["queued"] else ""
        if session["state"] == "exited":
            lost = f"roost forgets the session and its turns.{cancels}"
            if session["worktree"]:
                lost += " Its worktree goes to the trash, unless it has uncommitted or unpushed work."
            await self._ctx.open(ConfirmDialog(f"Remove {name}?", lost, "remove"), remove)
        else:
            ends = f"The agent ends, and its records are kept.{cancels}"
            await self._ctx.open(ConfirmDialog(f"Stop {name}?", ends, "stop"), stop)

    def _report_status(self, session: views.Session, more: str = "") -> None:
        self._ctx.show_notice(f"{session['name']}: {labels.status(session).plain}.{more}")

    def _report_stopped(self, stopped: views.Stopped) -> None:
        count = len(stopped["cancelled"])
        self._report_status(stopped, f" {labels.count(count, 'message')} cancelled: press o." if count else "")

    def _report_removed(self, removed: views.Removed) -> None:
        """Show what was removed until the next key press, because the board cannot show it again later."""
        notice = [f"{removed['name']} is removed."]
        if folder := removed["trash"]["path"] if removed["trash"] else removed["kept_folder"]:
            notice.append(f"Its files are in {folder}")
        notice += [f"Cancelled: {message['text']}" for message in removed["cancelled"]]
        self._ctx.set_notice(labels.joined(label(part, "green") for part in notice))


def _split_flags(flags: str) -> list[str]:
    try:
        return shlex.split(flags)
    except ValueError as error:
        message = f"cannot read the flags: {str(error).lower()}"
        raise BadInput("bad_text", message, "Write them as in a shell.") from None


class IdempotencyKeys:
    """Makes idempotency keys. A request that failed may still have arrived, so its retry reuses the same key."""

    def __init__(self) -> None:
        self._failed: dict[str, tuple[object, str]] = {}  # by form: its failed request and that request's key

    def key_for(self, form: str, request: object) -> str:
        """Return a new key, unless this repeats the form's last request and that failed."""
        failed, key = self._failed.pop(form, (None, ""))
        return key if failed == request else secrets.token_hex(8)

    def note_failure(self, form: str, request: object, key: str) -> None:
        self._failed[form] = request, key
