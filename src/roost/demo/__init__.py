"""`roost demo`: agents on a scratch machine, driven by a script and shown on a board. Start at `main.py`."""
