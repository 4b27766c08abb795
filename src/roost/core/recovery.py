"""What of a session must survive a power cut or the loss of the database, and how it is brought back."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from roost.core.facts import Facts
from roost.core.session import Session, free_name


def has_new_commitment(before: Session, after: Session) -> bool:
    """Whether a step holds something that roost acknowledges or acts on, and so must be on the disk first."""
    return bool(_commitments(after) - _commitments(before)) or after.goal != before.goal


def _commitments(session: Session) -> set[object]:
    """What was merely observed is left out, such as the turn that took a message."""
    box, pulls = session.outbox, session.pulls
    return {
        *((m.id, m.fingerprint, m.held, m.typed_at, m.delivery == "cancelled") for m in box.messages),
        *((ask.id, ask.answered_at) for ask in session.facts.asks if ask.answer),
        ("interrupted", box.is_interrupted),
        ("stopping", session.facts.stopping),
        ("following", pulls.follow, pulls.told.attempt),
        ("linked", *(tracked.pull.id for tracked in pulls.pulls if tracked.is_linked)),
    }


def essence(session: Session) -> Session:
    """Enough to observe or resume it. Nothing that was said or shown is in it, and it seldom changes."""
    was = session.facts
    facts = Facts(
        was.launch,
        was.launched_at,
        pid=was.pid,
        conversation=was.conversation,
        linked=was.linked,
        patience=was.patience,
        reads_role=was.reads_role,
        dropped=was.dropped,
        ready=was.ready,
        stopping=was.stopping,
        exit=was.exit and replace(was.exit, last_lines=""),
        tool_calls=None if was.tool_calls is None else 0,
    )
    return Session(session.spec, session.terminal, facts, was.launched_at)


def missing(recorded: Iterable[Session], known: Collection[Session]) -> list[Session]:
    """The latest launch of each session that the database lacks, under a name that is free."""
    ids, names = {session.spec.id for session in known}, {session.spec.name for session in known}
    found = []
    for session in sorted(recorded, key=lambda session: -session.facts.launched_at):
        if session.spec.id not in ids:
            name = free_name(session.spec.name, names) if session.spec.name in names else session.spec.name
            ids.add(session.spec.id)
            names.add(name)
            found.append(replace(session, spec=replace(session.spec, name=name)))
    return found
