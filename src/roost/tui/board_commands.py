"""The commands that need no selected session. `keys.py` maps keys to them."""

import os

from rich.text import Text

from roost import RoostError, views
from roost.home import with_tilde
from roost.tui import keys, labels
from roost.tui.command_context import CommandContext
from roost.tui.dialogs import FormDialog, PagerDialog, TextDialog
from roost.tui.forms import IdempotencyKeys, split_words

_NEW_SESSION_PLACEHOLDERS = {
    "folder": "where it works",
    "prompt": "none",
    "name": "the folder's name",
    "worktree": "none; name a branch to work in a worktree of its own",
    "agent": "the default; or name an agent or a profile",
    "model": "the agent's default",
    "files": "none; paths of files to send with the prompt",
    "flags": "none; these go to the agent",
}


class BoardCommands:
    def __init__(self, ctx: CommandContext) -> None:
        self._ctx = ctx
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

        prompt = TextDialog(
            "Filter", "status:idle folder:~/x · enter keep · esc show all", self._main_screen.filter, apply
        )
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
        here = with_tilde(labels.project_folder(session) if session else os.environ.get("PWD", "."), self._ctx.home)
        values, self._rejected_form = self._rejected_form or {"folder": here}, {}
        await self._ctx.open(FormDialog("Start an agent", "start", _NEW_SESSION_PLACEHOLDERS, values), self._start)

    def _start(self, values: dict[str, str]) -> None:
        select, key = self._session_list.deferred_selector(), self._idempotency_keys.key_for("start", values)

        def request() -> views.Session:
            name, agent, prompt, model = (values[field] or None for field in ("name", "agent", "prompt", "model"))
            return self._ctx.client.new(
                self._ctx.expand_home(values["folder"]),
                name=name,
                agent=agent,
                model=model,
                prompt=prompt,
                files=[self._ctx.expand_home(path) for path in split_words(values["files"], "paths")],
                worktree=values["worktree"] or False,
                args=split_words(values["flags"], "flags"),
                key=key,
            )

        def started(session: views.Session) -> None:
            self._ctx.show_notice(f"{session['name']} has started.")
            select(session["name"])

        def refused(_: RoostError) -> None:
            self._rejected_form = values
            self._idempotency_keys.note_failure("start", values, key)

        self._ctx.call("Starting an agent", request, started, refused)

    def _page(self, pages: int) -> None:
        if self._main_screen.ask_panel.draft:
            self._main_screen.ask_panel.turn_page(pages)
        else:
            self._session_list.step(pages * max(1, self._session_list.size.height - 1))
