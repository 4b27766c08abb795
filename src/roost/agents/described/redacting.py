"""Redacts a described agent's titles and screens, for a trace that can be shared.

A rule may look for any word, so the redacted text would no longer match. The signal that the rules gave for the
original text is stored with it instead.
"""

from pydantic import TypeAdapter, ValidationError

from roost.agents.redaction import Mask, obscured
from roost.core import styled_text
from roost.core.signals import Activity, Json, Screen, Signal, Unreadable

_READ_AS = "read_as"
_SIGNAL: TypeAdapter[Activity | Screen | Unreadable] = TypeAdapter(Activity | Screen | Unreadable)
_UNREDACTED = frozenset({"kind", "view", "error", "problem"})


def redacted(data: Json, signal: Signal, mask: Mask) -> Json:
    assert isinstance(signal, Activity | Screen | Unreadable)
    shown = {key: obscured(styled_text.plain(data[key])) for key in ("text", "title") if isinstance(data.get(key), str)}
    return data | shown | {_READ_AS: mask.all_but(_SIGNAL.dump_python(signal, mode="json"), _UNREDACTED)}


def stored_signal(data: Json) -> Signal | None:
    try:
        return _SIGNAL.validate_python(data[_READ_AS]) if _READ_AS in data else None
    except ValidationError:
        return None
