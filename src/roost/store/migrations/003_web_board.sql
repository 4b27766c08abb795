-- At most one row. It holds the board's token, so it is erased from every copy of the database.
CREATE TABLE web_board (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    record TEXT NOT NULL
);
