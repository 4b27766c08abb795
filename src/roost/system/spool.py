"""The folder through which hooks reach the daemon, whether or not one is running.

    LAUNCH.AGENT.HOOK.hook   a hook's JSON payload; AGENT and HOOK are process ids
    LAUNCH.HOOK.reply        a FIFO on which that hook waits for one line
    LAUNCH.HOOK.hidden       the same, for a hook that keeps its prompt off the terminal while it waits
    LAUNCH.exit              the agent's exit status
    LAUNCH.output            not empty once the pane has drawn something
    LAUNCH.attached          someone attached
    LAUNCH.role              the session's role in its team, for a hook to add to the agent's context
    viewers                  someone attached or detached

Running agents write these names, so they are a stored format.

Paths are plain strings here: pathlib interns each name, and ever new ones make Python regrow its table of those.
"""

import asyncio
import contextlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

from roost.system.clock import clock

MAX_PAYLOAD = 32 * 1024 * 1024
# A payload is written in one go, so one that stays incomplete for this long will never be whole.
ABANDONED_AFTER = 5.0
NEUTRAL_REPLY = b"{}\n"
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Drop:
    """One hook's file."""

    path: str
    at: float
    pid: int | None
    payloads: list[dict[str, Any]]
    problem: str | None
    channel: str | None

    def remove(self) -> None:
        _remove(self.path)


def parsed(text: str) -> list[Any]:
    """The JSON values at the start of a text, without the half characters that JavaScript can write."""
    values, position, decoder = [], 0, json.JSONDecoder(parse_constant=lambda _: None)
    with contextlib.suppress(ValueError, RecursionError):
        while found := re.compile(r"\S").search(text, position):
            value, position = decoder.raw_decode(text, found.start())
            if "\\ud" in text or "\\uD" in text:
                value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
            values.append(value)
    return values


def _remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def _writing_end(path: str) -> BinaryIO:
    """With no reader a non-blocking open fails, which is the exact test of whether a hook still waits."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0)


class Spool:
    """One launch's share of the folder."""

    def __init__(self, folder: str, launch: str) -> None:
        self.folder, self.launch = folder, launch
        self.prefix = self.path(launch)
        self._role: str | None = ""  # not known yet

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def drops(self, now: float) -> list[Drop]:
        found = (self._drop(name, now) for name in self._names() if name.endswith(".hook"))
        return sorted(filter(None, found), key=lambda drop: drop.at)

    def channels(self) -> list[str]:
        return [name for name in self._names() if name.endswith((".reply", ".hidden"))]

    def exit_status(self) -> int | None:
        try:
            with open(f"{self.prefix}.exit") as file:
                return int(file.read())
        except (OSError, ValueError):
            return None

    def has_output(self) -> bool:
        """A tripwire whose file was deleted can tell of nothing, so that calls for a look too, which sets a new one."""
        try:
            return os.stat(f"{self.prefix}.output").st_size > 0
        except FileNotFoundError:
            return True
        except OSError:
            return False

    def take_attached(self) -> bool:
        try:
            os.unlink(f"{self.prefix}.attached")
        except OSError:
            return False
        return True

    def keep_role(self, text: str | None) -> None:
        path, draft = f"{self.prefix}.role", f"{self.prefix}.draft"
        if text == self._role and (text is None or os.path.exists(path)):
            return
        with contextlib.suppress(OSError):  # on a full disk, the next step tries again
            if text is None:
                _remove(path)
            else:
                with open(draft, "w", encoding="utf-8") as file:
                    file.write(text)
                os.replace(draft, path)
            self._role = text

    def clear(self) -> None:
        """Remove the launch's files, and let go of any hook that outlived its agent."""
        for name in self.channels():
            with contextlib.suppress(OSError), _writing_end(self.path(name)) as pipe:
                pipe.write(NEUTRAL_REPLY)
        for name in self._names():
            _remove(self.path(name))

    def _names(self) -> list[str]:
        try:
            return [name for name in os.listdir(self.folder) if name.startswith(f"{self.launch}.")]
        except OSError:
            return []

    def _drop(self, name: str, now: float) -> Drop | None:
        path = self.path(name)
        _, agent, hook, *_ = [*name.split("."), "", ""]
        try:
            with open(path, "rb") as file:
                data, stat = file.read(MAX_PAYLOAD), os.fstat(file.fileno())  # in that order: it may be growing
        except OSError:
            return None
        text = "" if stat.st_size > MAX_PAYLOAD else data.decode(errors="replace")
        payloads = [value for value in parsed(text) if isinstance(value, dict)]
        at, problem = clock.from_stamp(stat.st_mtime), None
        if stat.st_size > MAX_PAYLOAD:
            problem = f"a payload of over {MAX_PAYLOAD >> 20} MiB was passed over"
        elif not payloads:
            if now - at < ABANDONED_AFTER:
                return None
            problem = "a payload was not a JSON object"
        fifos = (f"{self.launch}.{hook}.{kind}" for kind in ("reply", "hidden"))
        channel = next((fifo for fifo in fifos if os.path.exists(self.path(fifo))), None)
        return Drop(path, at, int(agent) if agent.isdecimal() else None, payloads, problem, channel)


class Channel(asyncio.BaseProtocol):
    """The writing end of a hook's FIFO. It closes when the hook has had its reply, or was ended."""

    def __init__(self, path: str, on_close: Callable[[], None]) -> None:
        self._path, self._on_close = path, on_close
        self._transport: asyncio.WriteTransport | None = None
        self._unsent = b""
        self._abandoned = False
        self._opening = asyncio.ensure_future(self._open())

    def reply(self, line: bytes) -> None:
        if self._transport:
            self._transport.write(line)
        else:
            self._unsent += line

    def abandon(self) -> None:
        """Let go without a reply, so that the hook is still waiting for the next daemon."""
        self._abandoned = True
        self._opening.cancel()
        if self._transport:
            self._transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        if not self._abandoned:
            _remove(self._path)
            self._on_close()

    async def _open(self) -> None:
        try:
            pipe = _writing_end(self._path)
        except OSError as error:
            self.connection_lost(error)
            return
        self._transport, _ = await asyncio.get_running_loop().connect_write_pipe(lambda: self, pipe)
        self._transport.write(self._unsent)
