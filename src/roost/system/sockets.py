"""Unix sockets in roost's home."""

import contextlib
import os
import socket


def is_listening(path: str) -> bool:
    """This never blocks. A server whose queue is full counts as listening."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def listen(path: str) -> socket.socket:
    """It takes the place of any file that a crashed server left there."""
    remove(path)
    return socket.create_server(path, family=socket.AF_UNIX)
