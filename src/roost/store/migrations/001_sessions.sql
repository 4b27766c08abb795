-- Each `record` is the JSON of the core's dataclass of that name. Other columns exist to be searched.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,  -- without its turns, asks and messages, which are in `members`
    members TEXT NOT NULL,  -- which rows of those tables are part of its present
    pulls TEXT NOT NULL,  -- apart, since it is large and seldom changes with the rest
    memory TEXT NOT NULL  -- how far its agent's files have been read
);

CREATE TABLE turns (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session, number)
);

CREATE TABLE messages (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    key TEXT,
    record TEXT NOT NULL,
    screen TEXT,  -- what was showing when its delivery became uncertain
    UNIQUE (session, key)
);

-- Apart, so that changing a message does not write its text again.
CREATE TABLE message_texts (
    id TEXT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);

-- Who allowed what is worth keeping after the session is removed.
CREATE TABLE asks (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE teams (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- which a later team can take once this one is closed
    is_closed INTEGER NOT NULL,
    record TEXT NOT NULL,  -- without its tasks
    tasks TEXT NOT NULL  -- the ids of the active ones
);

CREATE TABLE tasks (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    team TEXT NOT NULL REFERENCES teams,
    record TEXT NOT NULL
);
CREATE INDEX tasks_by_team ON tasks (team, position);

CREATE TABLE team_keys (
    team TEXT NOT NULL REFERENCES teams,
    key TEXT NOT NULL,
    request TEXT NOT NULL,  -- its fingerprint
    task TEXT,
    PRIMARY KEY (team, key)
);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE evidence (
    position INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seen_at REAL NOT NULL,
    at REAL NOT NULL,
    source TEXT NOT NULL,
    pid INTEGER,
    data TEXT NOT NULL
);
CREATE INDEX evidence_by_session ON evidence (session, position);

CREATE TABLE slack_links (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE slack_posts (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    link TEXT NOT NULL REFERENCES slack_links ON DELETE CASCADE,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    record TEXT,  -- NULL while Slack has the latest version
    ts TEXT,  -- Slack's id of the message
    tried_at REAL,  -- set while Slack may have it without our knowing
    UNIQUE (link, key)
);
CREATE INDEX slack_posts_due ON slack_posts (position) WHERE record IS NOT NULL;

CREATE TABLE slack_heard (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    record TEXT  -- NULL once it has been acted on
);
CREATE INDEX slack_heard_due ON slack_heard (at) WHERE record IS NOT NULL;

-- One row: the last of `events` that has been turned into posts.
CREATE TABLE slack_progress (event INTEGER NOT NULL);
INSERT INTO slack_progress VALUES (0);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
