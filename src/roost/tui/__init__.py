"""The terminal board: a client of the API and its event stream."""
