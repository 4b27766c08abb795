"""Unix sockets in roost's home."""

import socket

from roost import files


def is_listening(path: str) -> bool:
    """Whether a server listens at the path. This never blocks, and a server whose queue is full counts."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


def listen(path: str) -> socket.socket:
    """Listen at the path, replacing any file that a crashed server left there."""
    files.remove(path)
    return socket.create_server(path, family=socket.AF_UNIX)
