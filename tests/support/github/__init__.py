"""A GitHub on loopback. Queries are validated and executed on GitHub's published schema."""
