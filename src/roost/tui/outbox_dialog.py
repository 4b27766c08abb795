"""A session's messages that wait or were not carried out, with keys that release, cancel and send them again."""

from collections.abc import Iterator

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from roost import RoostError, views
from roost.tui import labels
from roost.tui.background_client import LOOK_EVERY, Link
from roost.tui.canvas import Canvas, Pages, fitted, label, laid_out, paragraphs
from roost.tui.dialogs import Dialog
from roost.tui.key_guard import Guard
from roost.tui.keys import hints

_VERBS = {"r": "release", "R": "release all", "x": "cancel", "s": "send again"}
_STEPS = {"down": 1, "j": 1, "up": -1, "k": -1}
_PAGES = {"pagedown": 1, "pageup": -1}
_STANDING_WIDTH = 24


class Listing(Canvas):
    """A row keeps its place once it is shown, so a key that is pressed twice never reaches the next message."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[views.Message] = []
        self.notice = Text()
        self.pages = Pages(self._text)
        self._present: set[str] = set()
        self._is_read = False
        self._at = 0

    def show(self, messages: list[views.Message]) -> None:
        if not self._is_read:  # Start at the next message to go, or else at the latest.
            waiting = (at for at, message in enumerate(messages) if message["ended_at"] is None)
            self._is_read, self._at = True, next(waiting, max(0, len(messages) - 1))
        self._present = {message["id"] for message in messages}
        self.messages = list({message["id"]: message for message in (*self.messages, *messages)}.values())
        self.pages.revise(from_top=False)
        self.redraw()

    def step(self, by: int) -> None:
        self._at = max(0, min(self._at + by, len(self.messages) - 1))
        self.pages.revise(from_top=True)
        self.redraw()

    def wheel(self, direction: int) -> None:
        self.step(direction)

    def targets(self, key: str) -> list[str]:
        """The ids of the messages that the key would act on."""
        chosen = self.messages if key == "R" else self.messages[self._at : self._at + 1]
        return [message["id"] for message in chosen if message["id"] in self._present and _takes(message, key)]

    def draw(self, width: int, height: int) -> Iterator[Text]:
        offered = hints(((key, verb) for key, verb in _VERBS.items() if self.targets(key)), width)
        footer = [*laid_out([self.notice], width), *(offered or [Text()])]
        listed = max(1, min(len(self.messages), height // 2))
        top = max(0, self._at - listed + 1)
        rows = [self._row(at) for at in range(len(self.messages))[top : top + listed]]
        place = f"{self._at + 1} of {len(self.messages)} " if rows else ""
        room = max(2, height - listed - 1 - len(footer))
        text = self.pages.page(width, room)
        yield from rows or [Text("No message waits or is left to send again." if self._is_read else "Reading…", "dim")]
        yield Text(f"── {place}".ljust(width, "─") if rows else "", "dim")
        yield from (*text, *[Text()] * (room - len(text)), *footer)

    def _row(self, at: int) -> Text:
        message, is_selected = self.messages[at], at == self._at
        standing = labels.delivery(message) if message["id"] in self._present else Text("left the outbox", "dim")
        text = label(message["text"], "bold" if is_selected else "")
        return Text.assemble(("❯ " if is_selected else "  ", "bold cyan"), fitted(standing, _STANDING_WIDTH), " ", text)

    def _text(self, width: int) -> Iterator[Text]:
        return laid_out(paragraphs(self.messages[self._at]["text"] if self.messages else ""), width)


class Outbox(Dialog[None]):
    def __init__(self, session: str, link: Link, guard: Guard) -> None:
        super().__init__()
        self._session, self._link, self.guard = session, link, guard
        self._box = self.box(f"The outbox of {session}", "↑ ↓ select · PgUp PgDn scroll · esc close", "full")
        self._listing = Listing()
        self._is_reading = False

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._listing

    def on_mount(self) -> None:
        self._read()
        self.set_interval(LOOK_EVERY, self._read)

    def on_key(self, event: events.Key) -> None:
        key, listing = event.key, self._listing
        self._say(Text())
        if key in _STEPS:
            listing.step(_STEPS[key])
        elif key in _PAGES:
            listing.pages.scroll(pages=_PAGES[key])
        elif key not in _VERBS or not (ids := listing.targets(key)):
            self.guard.disturb()
        elif self.guard.admits():
            self._act(key, ids)
        else:
            self._say(Text(f"Too soon, so nothing was done. To {_VERBS[key]}, press {key} again.", "yellow"))

    def _act(self, key: str, ids: list[str]) -> None:
        client = self._link.client
        request = {"x": client.cancel, "s": client.retry}.get(key, client.resume_outbox)
        self._link.call(lambda: request(self._session, ids), lambda _: self._read(), self._complain)

    def _read(self) -> None:
        """One request at a time, so that an older list never replaces a newer one."""

        def done(messages: list[views.Message]) -> None:
            self._is_reading = False
            self._listing.show(messages)
            self.guard.aim(bool(self._listing.messages))

        def failed(error: RoostError) -> None:
            self._is_reading = False
            self._complain(error)

        if not self._is_reading:
            self._is_reading = True
            self._link.call(lambda: self._link.client.outbox(self._session, retryable=True), done, failed)

    def _complain(self, error: RoostError) -> None:
        self._say(labels.refusal(error))

    def _say(self, notice: Text) -> None:
        self._listing.notice = notice
        self._listing.redraw()


def _takes(message: views.Message, key: str) -> bool:
    if key == "s":
        return message["ended_at"] is not None
    if key == "x":
        return message["delivery"] == "queued" and message["typed_at"] is None
    return labels.is_held(message)
