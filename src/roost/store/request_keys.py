"""Idempotency keys: which changes have been made, so that asking for one again does not make it twice."""

from typing import NamedTuple

from roost.store.tables import Tables

# The scope of the keys of requests that start a session. Their subject is that session.
NEW_SESSIONS = "sessions"


class KeyUse(NamedTuple):
    request: str  # a fingerprint of what was asked for
    subject: str | None  # the id of what the request made or changed


class RequestKeys(Tables):
    def add(self, scope: str, key: str, request: str, subject: str | None) -> None:
        insert = "INSERT OR REPLACE INTO request_keys (scope, key, request, subject) VALUES (?, ?, ?, ?)"
        self._db.execute(insert, (scope, key, request, subject))

    def find(self, scope: str, key: str) -> KeyUse | None:
        query = "SELECT request, subject FROM request_keys WHERE scope = ? AND key = ?"
        row = self._db.execute(query, (scope, key)).fetchone()
        return KeyUse(*row) if row else None

    def forget_session(self, id: str) -> None:
        """Delete the key with which a session was started, and the keys of requests about it."""
        delete = "DELETE FROM request_keys WHERE scope = ? OR (scope = ? AND subject = ?)"
        self._db.execute(delete, (id, NEW_SESSIONS, id))
