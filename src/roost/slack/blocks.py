"""Builders for the Block Kit elements that roost uses. Callers escape markup text, and labels are escaped here."""

from collections.abc import Sequence

from roost.core.signals import Json
from roost.slack import markup
from roost.store.slack import Post

MAX_LABEL_CHARS = 75


def section(text: str) -> Json:
    """Returns an expanded section. Otherwise Slack may collapse the end of a command above its Allow button."""
    return {"type": "section", "text": _markup(text), "expand": True}


def note(text: str) -> Json:
    return {"type": "context", "elements": [_markup(text)]}


def label(text: str, limit: int = MAX_LABEL_CHARS) -> Json:
    return {"type": "plain_text", "text": markup.clipped(text, limit) or "…", "emoji": False}


def button(text: str, action: str, value: str, style: str | None = None) -> Json:
    plain = {"type": "button", "text": label(text), "action_id": action, "value": value}
    return plain | {"style": style} if style else plain


def actions(buttons: Sequence[Json]) -> Json:
    return {"type": "actions", "elements": list(buttons)}


def field(id: str, title: str, element: Json, *, optional: bool = True) -> Json:
    inner = element | {"action_id": id}
    return {"type": "input", "block_id": id, "label": label(title, 500), "element": inner, "optional": optional}


def text_input() -> Json:
    return {"type": "plain_text_input"}


def picker(options: dict[str, str], *, multiple: bool = False) -> Json:
    """Returns checkboxes or radio buttons for up to 10 options, and otherwise a menu of up to 100.

    `options` maps each value to its label.
    """
    inline, menu = ("checkboxes", "multi_static_select") if multiple else ("radio_buttons", "static_select")
    listed = [{"text": label(text), "value": value} for value, text in options.items()][:100]
    return {"type": inline if len(listed) <= 10 else menu, "options": listed}


def message(summary: str, blocks: Sequence[Json], thread: str | None = None) -> Post:
    """Returns a post of these blocks. `summary` is the text of its notification."""
    return Post("message", summary, tuple(blocks), thread)


def _markup(text: str) -> Json:
    """Returns a text object. It is marked verbatim, or Slack would turn a bare @channel into a mention."""
    return {"type": "mrkdwn", "text": text, "verbatim": True}
