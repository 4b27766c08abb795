"""Which keys perform the actions that roost needs in an agent's terminal, given that the user can rebind them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from roost.agents.terminal_input import DOWN, ENTER, ESCAPE, KILL_TO_START, TAB, UP
from roost.core.signals import Json
from roost.errors import RoostError

# `steer` submits a prompt to the running turn, `clear` deletes to the start of the line, and `amend` opens a text field
# on a dialog's option.
Action = Literal["submit", "steer", "interrupt", "clear", "up", "down", "toggle", "confirm", "close", "amend"]
DEFAULT_KEYS: dict[Action, tuple[bytes, ...]] = {
    "submit": (ENTER,),
    "steer": (ENTER,),
    "interrupt": (ESCAPE,),
    "clear": (KILL_TO_START,),
    "up": (UP,),
    "down": (DOWN,),
    "toggle": (b" ",),
    "confirm": (ENTER,),
    "close": (ESCAPE,),
    "amend": (TAB,),
}
_PURPOSES: dict[Action, str] = {
    "submit": "submits a prompt",
    "steer": "submits a prompt to the running turn",
    "interrupt": "interrupts a turn",
    "clear": "clears the composer",
    "up": "moves up in a dialog",
    "down": "moves down in a dialog",
    "toggle": "ticks a box in a dialog",
    "confirm": "confirms in a dialog",
    "close": "closes a dialog",
    "amend": "adds words to a dialog's answer",
}
RESTART_HINT = "Then stop and resume the session, since the agent reads its keys when it starts."


@dataclass(frozen=True)
class SettingsContext:
    """Everything that determines which settings files an agent reads."""

    env: Mapping[str, str]
    folder: str
    args: tuple[str, ...] = ()
    memory: Json = field(default_factory=dict)  # the collector's memory, once the agent is running

    @property
    def home(self) -> str:
        return self.env.get("HOME") or os.path.expanduser("~")


@dataclass(frozen=True)
class Keymap:
    """The keys for each action. An action that is missing from `bound` has its default key."""

    bound: Mapping[Action, tuple[bytes, ...]] = field(default_factory=dict)  # the best key first
    remedies: Mapping[Action, str] = field(default_factory=dict)  # what to change if an action has no key
    other_closing_keys: tuple[bytes, ...] = ()  # for dialogs that close by a binding of their own
    contexts: Mapping[str, "Keymap"] = field(default_factory=dict)  # by a dialog's `key_context`

    def keys(self, action: Action) -> tuple[bytes, ...]:
        return self.bound.get(action, DEFAULT_KEYS[action])

    def require(self, action: Action) -> tuple[bytes, ...]:
        if error := self.missing_key_error(action):
            raise error
        return self.keys(action)

    def key(self, action: Action) -> bytes:
        return self.require(action)[0]

    def dialog_keys(self, action: Action) -> tuple[bytes, ...]:
        """Return the keys to try in turn to move in a dialog or to close it.

        Some dialogs ignore bindings, so the default key comes last, unless the user has bound it to `confirm`.
        """
        others = (*(self.other_closing_keys if action == "close" else ()), *DEFAULT_KEYS[action])
        return unique([*self.require(action), *(key for key in others if key not in self.keys("confirm"))])

    def missing_key_error(self, action: Action) -> RoostError | None:
        if self.keys(action):
            return None
        return RoostError("no_key", f"no key that roost can press {_PURPOSES[action]}", self.remedies.get(action, ""))

    def missing_key_errors(self) -> dict[Action, RoostError]:
        return {action: error for action in DEFAULT_KEYS if (error := self.missing_key_error(action))}


def reconcile(likely: Keymap, others: Sequence[Keymap]) -> Keymap:
    """Return the keys to try when the settings have changed and it is not known which version the agent is using.

    A key that works under every version is the only one needed. Otherwise the key of the likely version comes first,
    followed by that of the first version that disagrees. If that version has no key, the same key is listed twice,
    since the agent may be about to load the new settings.
    """
    bound: dict[Action, tuple[bytes, ...]] = {}
    for action in DEFAULT_KEYS:
        keys = likely.keys(action)
        fallback: tuple[bytes, ...] = ()
        for other in others if keys else ():
            if shared := tuple(key for key in keys if key in other.keys(action)):
                keys = shared
            else:
                fallback = fallback or (other.keys(action) or keys)[:1]
        bound[action] = keys[:1] + fallback
    return replace(likely, bound=bound)


def unique(keys: Iterable[bytes | None]) -> tuple[bytes, ...]:
    return tuple(dict.fromkeys(key for key in keys if key))
