-- Goals, pull requests, alerts, teams and tasks move into one table. A value that is not JSON is carried over as it
-- is, for the daemon's repair to find.

CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    parent TEXT,  -- the id of the record that this is a child of
    is_open INTEGER NOT NULL,  -- a daemon loads only those that are
    record TEXT NOT NULL,  -- without its children
    UNIQUE (kind, id)
);
CREATE INDEX records_by_parent ON records (kind, parent, position) WHERE parent IS NOT NULL;

INSERT INTO records (kind, id, is_open, record) SELECT 'pulls', id, 1, pulls FROM sessions;
INSERT INTO records (kind, id, is_open, record)
    SELECT 'goal', id, 1, json_extract(record, '$.goal') FROM sessions
    WHERE CASE WHEN json_valid(record) THEN json_type(record, '$.goal') = 'object' END;
INSERT INTO records (kind, id, is_open, record)
    SELECT 'alerts', id, 1, json_object('raised', json_extract(record, '$.told')) FROM sessions
    WHERE CASE WHEN json_valid(record) THEN json_type(record, '$.told') = 'array' END;
INSERT INTO records (kind, id, is_open, record) SELECT 'team', id, NOT is_closed, record FROM teams ORDER BY rowid;
INSERT INTO records (kind, id, parent, is_open, record)
    SELECT 'task', tasks.id, team, instr(teams.tasks, '"' || tasks.id || '"') > 0, tasks.record
    FROM tasks JOIN teams ON teams.id = team ORDER BY position;
UPDATE records SET record = json_set(record, '$.hold.overdue', json('true'))
    WHERE kind = 'task' AND CASE WHEN json_valid(record) THEN json_extract(record, '$.hold.is_announced') END;

CREATE TABLE request_keys (
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    request TEXT NOT NULL,  -- a fingerprint of what was asked for
    subject TEXT,  -- the id of what the request made or changed
    PRIMARY KEY (scope, key)
);
INSERT INTO request_keys (scope, key, request, subject) SELECT team, key, request, task FROM team_keys;

DROP TABLE team_keys;
DROP TABLE tasks;
DROP TABLE teams;

CREATE TABLE new_sessions (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,  -- without its turns, asks and messages, which are in `members`
    members TEXT NOT NULL,  -- which rows of those tables are part of its present
    memory TEXT NOT NULL  -- how far its agent's files have been read
);
INSERT INTO new_sessions (id, name, record, members, memory)
    SELECT id, name, CASE WHEN json_valid(record) THEN json_remove(record, '$.goal', '$.told', '$.pulls') ELSE record END,
        members, memory
    FROM sessions ORDER BY rowid;
DROP TABLE sessions;
ALTER TABLE new_sessions RENAME TO sessions;
