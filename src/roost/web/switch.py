"""Whether the board is on, where, and with which token. That outlasts the daemon."""

import asyncio
import errno
import ipaddress
import logging
import os
import secrets
import socket
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import TypeAdapter

from roost import views
from roost.errors import RoostError
from roost.operations import slack
from roost.operations.context import Runtime

if TYPE_CHECKING:
    from roost.web.server import BoardServer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Saved:
    token: str
    is_on: bool = False
    address: str = ""
    wanted_port: int = 0  # what the settings said
    port: int = 0  # what was free


class WebSwitch:
    def __init__(self, runtime: Runtime, slack: slack.BridgeControl) -> None:
        self._slack = slack
        self._runtime, self._file = runtime, Path(runtime.services.home.path, "web.json")
        self._server: BoardServer | None = None
        self._turning = asyncio.Lock()

    async def __aenter__(self) -> Self:
        """A board that cannot come back must not keep the daemon from starting."""
        try:
            if self._load().is_on:
                await self.turn_on(new_token=False)
        except (RoostError, OSError) as error:
            log.warning("the web board stays off: %s", error)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._close()

    async def turn_on(self, *, new_token: bool) -> views.Web:
        from roost.web.server import BoardServer

        async with self._turning:
            if new_token:  # first, so that it is revoked whatever fails below
                self._save(replace(self._load(), token=_new_token()))
                await self._close()
            wanted, saved = self._runtime.services.settings.valid().web, self._load()
            address = str(wanted.address)
            is_same_place = (saved.address, saved.wanted_port) == (address, wanted.port)
            if not is_same_place or not saved.is_on:
                await self._close()
            if self._server is None:
                is_awaited = saved.is_on and is_same_place  # by pages that are open
                listening = _bind(address, saved.port if is_awaited else wanted.port)
                number = listening.getsockname()[1]
                # Open pages go on showing their token to whatever has the place that the board has left.
                token = saved.token if (address, number) == (saved.address, saved.port) else _new_token()
                saved = Saved(token, True, address, wanted.port, number)
                self._save(saved)
                self._server = BoardServer(self._runtime, token, self, self._slack)
                await self._server.open(listening)
            front = f"http://{_host(address)}:{saved.port}/?token="
            one_time_url = front + self._server.tokens.new_one_time()
            return {"url": front + saved.token, "token": saved.token, "one_time_url": one_time_url}

    async def turn_off(self) -> views.Web:
        async with self._turning:
            self._save(replace(self._load(), is_on=False))
            await self._close()
            return {"url": None, "token": None, "one_time_url": None}

    async def _close(self) -> None:
        port, self._server = self._server, None
        if port:
            await port.close()

    def _load(self) -> Saved:
        try:
            saved = TypeAdapter(Saved).validate_json(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return Saved(_new_token())
        return saved if saved.token else Saved(_new_token())

    def _save(self, saved: Saved) -> None:
        draft = self._file.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_bytes(TypeAdapter(Saved).dump_json(saved))
        os.replace(draft, self._file)


def _new_token() -> str:
    return secrets.token_hex(24)


def _bind(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        if port and error.errno == errno.EADDRINUSE:
            return _bind(address, 0)
        message = f"cannot listen on {address}, port {port}: {os.strerror(error.errno or 0)}"
        raise RoostError("cannot_listen", message, "Correct `web.address` or `web.port` in the settings.") from None


def _host(address: str) -> str:
    """How a browser on this machine names the address."""
    if ipaddress.ip_address(address).is_unspecified:
        address = "::1" if ":" in address else "127.0.0.1"
    return f"[{address}]" if ":" in address else address
