-- What an agent did within its turns.
CREATE TABLE steps (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    id TEXT NOT NULL,
    version INTEGER NOT NULL,  -- the session's `log_version` at its latest change
    is_final INTEGER NOT NULL,  -- a call that has ended, which a repeated report must not reopen
    record TEXT NOT NULL,
    UNIQUE (session, turn, id)
);
CREATE INDEX steps_by_turn ON steps (session, turn, position);
CREATE INDEX steps_by_version ON steps (session, version);
