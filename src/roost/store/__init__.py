"""The SQLite database: its schema and migrations, reading and writing records, and backup and repair."""
