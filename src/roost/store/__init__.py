"""SQLite: the schema, its migrations, and the journal."""
