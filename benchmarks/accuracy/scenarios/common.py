"""Scenarios that read the same on several CLIs."""

import signal
import time

from support.plays import REFUSAL, THINKING, call, gate, say
from support.world import until

from ..recording import condition
from ..take import DWELL

# The model's time for a step that only leads up to the case, and for one that is the case.
BRIEFLY, AT_LENGTH = 0.7, DWELL + 0.4
DONE = say("All finished")
QUOTATION = """Trust this folder?

❯ 1. Yes, I trust this folder

Do you want to proceed?

Would you like to run the following command?

› 1. Yes, proceed (y)

✻ Thinking… (esc to interrupt)

All finished"""


def plain_turn(a):
    a.start()
    a.dwell()
    a.prompt(say("All finished", wait=AT_LENGTH))
    a.reply_leaves("idle", 0)


def silent_tool(a):
    a.start()
    a.prompt(call(a.cli.running("true"), wait=BRIEFLY), call(a.cli.running(gate("tool"))), DONE)
    a.entered("tool")
    a.dwell()
    a.open("tool")
    a.reply_leaves("idle", 2)


def escape_in_tool(a):
    a.start()
    a.prompt(call(a.cli.running(gate("tool"))))
    a.entered("tool")
    time.sleep(BRIEFLY)
    interrupt(a)


def api_error_then_recovery(a):
    a.start()
    a.prompt(REFUSAL | {"wait": BRIEFLY if a.cli.name != "claude" else 0.05})  # Claude Code asks a dozen times
    a.reply_leaves("failed", 0)
    a.prompt(say("All finished", wait=BRIEFLY))
    a.reply_leaves("idle", 0)


def killed(a):
    a.start()
    a.prompt(THINKING)
    time.sleep(BRIEFLY)
    ends(a, a.signal(signal.SIGKILL))


def permission_then_long_tool(a):
    a.start()
    a.prompt(call(a.cli.asking(gate("tool")), wait=BRIEFLY), DONE)
    a.reply_leaves("needs_input", 0, a.cli.asking_words)
    a.becomes("working", a.press(a.cli.approving_key), a.entered("tool"))
    a.dwell()
    a.open("tool")
    a.reply_leaves("idle", 1)


def permission_refused(a):
    a.start()
    a.prompt(call(a.cli.asking("touch never"), wait=BRIEFLY))
    a.reply_leaves("needs_input", 0, a.cli.asking_words)
    a.becomes("idle", a.press("Escape"), a.loses(a.cli.asking_words))
    a.dwell()
    assert not (a.folder / "never").exists(), "the refused command ran"


def permission_then_quick_tool(a):
    a.start()
    a.prompt(call(a.cli.asking("touch made"), wait=BRIEFLY), say("All finished", wait=BRIEFLY))
    a.reply_leaves("needs_input", 0, a.cli.asking_words)
    a.becomes("working", a.press(a.cli.approving_key), a.requested(1))
    a.reply_leaves("idle", 1)


def draft_in_composer(a):
    a.start()
    a.pane.draft("half a thought")
    a.dwell()


def answer_quotes_dialogs(a):
    a.start()
    a.prompt(say(QUOTATION, wait=BRIEFLY))
    a.reply_leaves("idle", 0, "All finished")


def menu(a):
    a.start()
    a.becomes("needs_input", a.type("/model"), a.sees("Select "))
    a.dwell()
    a.becomes("idle", a.press("Escape"), a.loses("Select "))
    a.dwell()


def stop_blocked_by_hook(a):
    block = """[ -e blocked ] || { touch blocked; echo '{"decision": "block", "reason": "go on"}'; }"""
    a.start(hooks={"Stop": block})
    a.prompt(say("Too early", wait=BRIEFLY), say("All finished", wait=AT_LENGTH))
    a.reply_leaves("idle", 1)


def prompt_blocked_by_hook(a):
    a.start(hooks={"UserPromptSubmit": "echo not today >&2; exit 2"})
    typed, refused = a.type("hello"), a.sees("not today")
    a.becomes("working", typed, refused)  # while the hook runs
    a.becomes("idle", typed, refused)
    a.dwell()


def stopped_by_signal(a):
    a.start()
    a.prompt(THINKING)
    time.sleep(BRIEFLY)
    family = [a.process, *a.process.children()]  # a launcher may stand above the agent
    caused = time.time()
    for process in family:
        process.suspend()
    a.becomes("suspended", caused)
    a.dwell()
    caused = time.time()
    for process in family:
        process.resume()
    a.becomes("working", caused)
    a.dwell()


def quits(a):
    a.start()
    a.dwell()
    ends(a, a.type(a.cli.quitting_command))


def two_in_one_folder(a):
    a.start()
    other = a.neighbour()
    a.prompt(call(a.cli.running(gate("tool"))), DONE)
    other.type(a.play(say("Quick answer", wait=BRIEFLY)))
    other.sees("Quick answer")
    a.dwell()
    other.type(endless := a.play(THINKING))
    a.requested(0, endless)
    a.open("tool")
    a.reply_leaves("idle", 1)


def accept_trust(a, words, *keys):
    a.launch(trusted=False)
    a.opens_with("needs_input", words)
    a.dwell()
    pressed, ready = a.press(*keys), a.sees(a.cli.ready_words)
    a.becomes("starting", pressed, ready)
    a.becomes("idle", pressed, ready)
    a.dwell()


def interrupt(a):
    pressed, ended = a.press(*a.cli.interrupting_keys), a.sees(a.cli.interrupted_words)
    a.becomes("idle", pressed, a.loses(a.cli.winding_down_words) if a.cli.winding_down_words else ended)
    a.dwell()


def ends(a, caused):
    until(lambda: condition(a.process) == "exited", "the agent's process ends")
    a.becomes("exited", caused)
    a.dwell()


def compacts(a, words):
    """The person's own hook holds the compaction open, as a real model's summary would."""
    a.start(hooks={"PreCompact": gate("compaction")})
    a.prompt(say("First answer", wait=BRIEFLY))
    a.reply_leaves("idle", 0)
    a.becomes("working", a.type("/compact"), a.entered("compaction"))
    a.dwell()
    a.becomes("idle", a.open("compaction"), a.sees(words))
    a.dwell()


def queues(a, key):
    a.start()
    a.prompt(say("First answer", wait=AT_LENGTH))
    second = a.play(say("All finished", wait=AT_LENGTH))
    assert a.type(second, key) < a.replied(0), "the first turn ended before the second prompt was typed"
    a.follow(second)
    a.reply_leaves("idle", 0)


BASIC = (plain_turn, silent_tool, escape_in_tool, api_error_then_recovery, killed)
PERMISSIONS = (permission_then_long_tool, permission_refused)
FURTHER = (
    *(permission_then_quick_tool, draft_in_composer, answer_quotes_dialogs, menu),
    *(stop_blocked_by_hook, prompt_blocked_by_hook, stopped_by_signal, quits, two_in_one_folder),
)
