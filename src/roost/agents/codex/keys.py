"""Typing into Codex so that text stays text, and approves nothing."""

import re

from roost.agents.base import TAB, Pick
from roost.core.requests import Answer
from roost.core.signals import Dialog, Screen
from roost.core.text import COLOUR

# Enter would confirm an approval that opened after the last look. Tab submits too, and no dialog takes it for a yes.
SUBMIT = TAB
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_IMAGE_ENDING = re.compile(r"(?i)\.(png|jpe?g|gif|webp|bmp)\W?$")
_KILL_TO_END, _KILL_TO_START, _QUIT = b"\x0b", b"\x15", b"\x03"
_ALLOWING = (
    "Trust and continue",
    "Yes, proceed",
    "Allow",
    "Yes, just this once",
    "Yes, grant these permissions for this turn",
)


def prompting(text: str) -> list[bytes]:
    """A space on each side disarms `/`, `!` and completions. A paste of a whole image's path would attach it."""
    text = _cleaned(text).rstrip()
    guard = "" if text[:1].isalnum() else " "  # a long paste keeps it, so it is left out where it is safe to
    cut = ending.start() + 1 if (ending := _IMAGE_ENDING.search(text)) else len(text) - 1
    return [_pasted(guard + text[:cut]) + _pasted(f"{text[cut:]} ") + SUBMIT]


def commanding(text: str) -> list[bytes]:
    """In two parts, since of many commands the only sign is that they leave the composer."""
    return [_pasted(f"{_cleaned(text).strip()} "), SUBMIT]


def clearing(screen: Screen) -> bytes:
    """Not Ctrl-C, which quits when the composer has just been emptied."""
    return (_KILL_TO_END + _KILL_TO_START) * (2 * screen.draft.count("\n") + 2)


def pick(dialog: Dialog, answer: Answer) -> Pick | None:
    """`allow` never takes an option that would grant more than this one request."""
    if answer.verb == "deny":
        # Escape at the trust dialog would go on into Codex's list of sessions.
        return Pick(None, closing_key=_QUIT) if dialog.kind == "trust" else Pick(None)
    wanted = {"allow": _ALLOWING, "choice": answer.choices and answer.choices[0]}.get(answer.verb, ())
    label = next((option for option in dialog.options if option in wanted), None)
    # On that option the first Enter would only open a field for notes.
    opens_notes = dialog.kind == "question" and label == "None of the above"
    return None if label is None else Pick(label, (TAB,) if opens_notes else ())


def _cleaned(text: str) -> str:
    return _CONTROL.sub("", _LINE_BREAK.sub("\n", COLOUR.sub("", text)))


def _pasted(text: str) -> bytes:
    return f"\x1b[200~{text}\x1b[201~".encode()
