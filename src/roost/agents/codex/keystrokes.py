"""Typing into Codex so that text stays text, and approves nothing."""

import re

from roost.agents.base import KeyAnswer
from roost.agents.terminal_input import CTRL_C, TAB, pasted, with_newlines, without_controls
from roost.core.requests import Answer
from roost.core.signals import Dialog, Screen

# Enter would confirm an approval that opened after the last look. Tab submits too, and no dialog takes it for a yes.
SAFE_SUBMIT = TAB
# In vim's normal mode the editor's keys do nothing. This key leaves that mode, and in any other it is just deleted.
_APPEND = b"A"
# After a command that it does not know, Codex leaves the cursor at the start of the line.
_END = b"\x1b[F"
_IMAGE_ENDING = re.compile(r"(?i)\.(png|jpe?g|gif|webp|bmp)\W?$")
_ALLOW_LABELS = (
    "Trust and continue",
    "Yes, proceed",
    "Allow",
    "Yes, just this once",
    "Yes, grant these permissions for this turn",
)


def for_prompt(text: str, submit: bytes) -> list[bytes]:
    """A space on each side disarms `/`, `!` and completions. A paste of a whole image's path would attach it."""
    text = _cleaned(text).rstrip()
    guard = "" if text[:1].isalnum() else " "  # a long paste keeps it, so it is left out where it is safe to
    cut = ending.start() + 1 if (ending := _IMAGE_ENDING.search(text)) else len(text) - 1
    typed = pasted(guard + text[:cut]) + pasted(f"{text[cut:]} ")
    # Any other key is pressed only after a look has shown the text in the composer.
    return [typed + submit] if submit == SAFE_SUBMIT else [typed, submit]


def for_command(text: str, submit: bytes) -> list[bytes]:
    """In two parts, since of many commands the only sign is that they leave the composer."""
    return [pasted(f"{_cleaned(text).strip()} "), submit]


def for_clearing(screen: Screen, clear: bytes) -> bytes:
    """Not Ctrl-C, which quits when the composer has just been emptied."""
    return _END + _APPEND + clear * (2 * screen.draft.count("\n") + 2)


def key_answer(dialog: Dialog, answer: Answer) -> KeyAnswer | None:
    """`allow` never takes an option that would grant more than this one request."""
    if answer.verb == "deny":
        # Escape at the trust dialog would go on into Codex's list of sessions.
        if dialog.kind == "trust":
            return KeyAnswer(None, closing_key=CTRL_C)
        return KeyAnswer(None, closing_key="interrupt" if dialog.kind == "question" else "close")
    chosen = answer.choices[0] if answer.verb == "choice" and answer.choices else ()
    wanted = _ALLOW_LABELS if answer.verb == "allow" else chosen
    label = next((option for option in dialog.options if option in wanted), None)
    # On that option the first Enter would only open a field for notes.
    opens_notes = dialog.kind == "question" and label == "None of the above"
    return None if label is None else KeyAnswer(label, (TAB,) if opens_notes else ())


def _cleaned(text: str) -> str:
    return without_controls(with_newlines(text))
