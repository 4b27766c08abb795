"""Finding the records that a daemon starts with and cannot read, and replacing or deleting each.

SQLite's check does not look inside a value, so these can be damaged in a database that is otherwise sound.
"""

import contextlib
import json
import sqlite3
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from roost.core.outbox import Message
from roost.core.text import encodable, fingerprint
from roost.store.database import Database
from roost.store.hosts import HostRecords
from roost.store.sessions import Records
from roost.store.slack import SlackRecords
from roost.store.tables import Row
from roost.store.teams import TeamRecords

# For each table whose rows can be taken from the backup: its key, and the columns to take.
FROM_BACKUP = {
    "sessions": ("id", "record, members, pulls, memory"),
    "teams": ("id", "record"),
    "hosts": ("name", "record"),
}
_NAMES = {
    "sessions": "'session ' || name",
    "teams": "'team ' || name",
    "hosts": "'host ' || name",
    "tasks": "'task ' || id",
    "messages": "'message ' || id",
    "asks": "'ask ' || id",
    "turns": "'turn ' || number || ' of ' || (SELECT name FROM sessions WHERE id = session)",
    "slack_links": "'a Slack link'",
    "slack_posts": "'a post for Slack'",
    "slack_heard": "'a message from Slack'",
}


@dataclass
class Repairs:
    notes: list[str] = field(default_factory=list)
    outdated: set[str] = field(default_factory=set)  # the ids of the sessions and teams that are as in the backup


def unreadable(database: Database) -> set[Row]:
    slack = SlackRecords(database)
    slack.links()
    slack.unsent()
    slack.unhandled()
    return unreadable_without_slack(database) | slack.unreadable


def unreadable_without_slack(database: sqlite3.Connection) -> set[Row]:
    records, teams, hosts = Records(database), TeamRecords(database), HostRecords(database)
    list(records.sessions())
    list(teams.unclosed())
    hosts.hosts()
    return records.unreadable | teams.unreadable | hosts.unreadable


def repair(database: Database, backup: sqlite3.Connection | None, now: float) -> Repairs:
    """Joins the caller's transaction. `backup` must have the same format."""
    repairs, tried = Repairs(), set[Row]()
    while rows := unreadable(database):  # a session's turns and messages are found only once it can be read
        table, rowid = row = min(rows)
        (name,) = database.execute(f"SELECT {_NAMES[table]} FROM {table} WHERE rowid = ?", (rowid,)).fetchone()
        if row not in tried and backup and table in FROM_BACKUP and (key := _take_from(backup, database, row)):
            repairs.outdated.add(key)
            outcome = "was taken from the backup"
        elif row not in tried and table == "messages":
            _make_uncertain(database, rowid, now)
            outcome = "is now uncertain"
        else:
            _delete(database, row)
            outcome = "was dropped"
        tried.add(row)
        repairs.notes.append(f"The record of {name} {outcome}.")
    return repairs


def _take_from(backup: sqlite3.Connection, database: Database, row: Row) -> str | None:
    """The row's key, if the backup has it."""
    table, (key_column, columns) = row.table, FROM_BACKUP[row.table]
    (key,) = database.execute(f"SELECT {key_column} FROM {table} WHERE rowid = ?", (row.rowid,)).fetchone()
    with contextlib.suppress(UnicodeError):  # the key is damaged too
        if values := backup.execute(f"SELECT {columns} FROM {table} WHERE {key_column} = ?", (key,)).fetchone():
            marks = ", ".join("?" * len(values))
            database.execute(f"UPDATE {table} SET ({columns}) = ({marks}) WHERE rowid = ?", (*values, row.rowid))
            if table == "sessions":
                _take_turns(backup, database, key)
            elif table == "teams":
                active = [task.id for task in TeamRecords(database).tasks(key, limit=-1) if task.is_active]
                database.execute("UPDATE teams SET tasks = ? WHERE id = ?", (json.dumps(active), key))
            return str(key)
    return None


def _take_turns(backup: sqlite3.Connection, database: Database, session: str) -> None:
    """Its agent's files are read again from where the backup had got to, which would double the later turns."""
    columns = "session, number, input_tokens, output_tokens, record"
    database.execute("DELETE FROM turns WHERE session = ?", (session,))
    turns = backup.execute(f"SELECT {columns} FROM turns WHERE session = ?", (session,))
    database.executemany(f"INSERT INTO turns ({columns}) VALUES (?, ?, ?, ?, ?)", turns)


def _make_uncertain(database: Database, rowid: int, now: float) -> None:
    """Its text is stored apart, so it can still be read and sent again."""
    query = "SELECT id, coalesce(text, '') FROM messages LEFT JOIN message_texts USING (id) WHERE messages.rowid = ?"
    id, text = map(encodable, database.execute(query, (rowid,)).fetchone())
    message = Message(id, fingerprint(text), len(text.encode()), "unknown", now, delivery="uncertain", ended_at=now)
    record = TypeAdapter(Message).dump_json(message).decode()
    database.execute("UPDATE messages SET record = ? WHERE rowid = ?", (record, rowid))


def _delete(database: Database, row: Row) -> None:
    if row.table == "teams":
        for table in ("tasks", "team_keys"):
            database.execute(f"DELETE FROM {table} WHERE team = (SELECT id FROM teams WHERE rowid = ?)", (row.rowid,))
    database.execute(f"DELETE FROM {row.table} WHERE rowid = ?", (row.rowid,))
