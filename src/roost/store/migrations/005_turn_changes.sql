-- Each turn, in the order in which it or one of its steps last changed. The search index reads on from the position that
-- it has reached, so storing a turn costs only a row here.
CREATE TABLE turn_changes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    UNIQUE (session, turn)
);
INSERT INTO turn_changes (session, turn) SELECT session, number FROM turns ORDER BY rowid;

-- A turn is written by REPLACE, which counts as an insert. The triggers do not use REPLACE themselves, because the
-- statement that fires a trigger decides how its conflicts are resolved.
CREATE TRIGGER turn_written AFTER INSERT ON turns BEGIN
    DELETE FROM turn_changes WHERE session = new.session AND turn = new.number;
    INSERT INTO turn_changes (session, turn) VALUES (new.session, new.number);
END;
CREATE TRIGGER turn_deleted AFTER DELETE ON turns WHEN old.session IN (SELECT id FROM sessions) BEGIN
    DELETE FROM turn_changes WHERE session = old.session AND turn = old.number;
    INSERT INTO turn_changes (session, turn) VALUES (old.session, old.number);
END;
CREATE TRIGGER step_added AFTER INSERT ON steps BEGIN
    DELETE FROM turn_changes WHERE session = new.session AND turn = new.turn;
    INSERT INTO turn_changes (session, turn) VALUES (new.session, new.turn);
END;
CREATE TRIGGER step_changed AFTER UPDATE ON steps BEGIN
    DELETE FROM turn_changes WHERE session = new.session AND turn = new.turn;
    INSERT INTO turn_changes (session, turn) VALUES (new.session, new.turn);
END;
