"""Reads and merges pull requests on GitHub. Start at `client.py`, which imports httpx only on the first request."""
