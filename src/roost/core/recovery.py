"""What is kept of a session outside the database, and which sessions that brings back."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from roost.core.facts import Facts
from roost.core.session import Session, free_name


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
