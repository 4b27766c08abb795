"""The terminal board, a Textual application that is a client of the API. Start at `board.py`."""
