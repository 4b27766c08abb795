"""Starts the bridge on demand, so that a daemon without Slack never imports Slack's SDK."""

import asyncio
import importlib
import logging
from typing import TYPE_CHECKING, Self

from roost import views
from roost.errors import RoostError
from roost.operations.context import Env, Runtime
from roost.operations.findings import failed
from roost.operations.slack import Links
from roost.slack.credentials import CredentialLoader

if TYPE_CHECKING:
    from roost.slack.bridge import Bridge

log = logging.getLogger(__name__)


class LazyBridge:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loader = CredentialLoader(runtime.services.settings)
        self._bridge: Bridge | None = None

    async def __aenter__(self) -> Self:
        self._starting = asyncio.create_task(self._start_if_set_up())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._starting.cancel()
        if self._bridge:
            await self._bridge.close()

    async def links(self, env: Env) -> Links:
        self._runtime.services.settings.valid()
        self._loader.credentials(env)
        self._loader.remember_tokens(env)
        return (await self._start()).links

    async def check(self, env: Env) -> list[views.Check]:
        try:
            self._runtime.services.settings.valid()
            credentials = self._loader.credentials(env)
            bridge = await self._start()
        except RoostError as error:
            return [failed("slack", error.message, error.hint)]
        checks = await bridge.check(credentials)
        if all(check["ok"] for check in checks):
            self._loader.remember_tokens(env)
            bridge.retry()
        return checks

    async def problems(self, env: Env) -> list[views.Check]:
        if self._loader.owner is None and not self._runtime.ledger.slack_records.links():
            return []
        try:
            self._loader.credentials()
        except RoostError:
            self._loader.remember_tokens(env)
        try:
            self._loader.credentials()
            return await (await self._start()).problems()
        except RoostError as error:
            return [failed("slack", error.message, error.hint)]

    async def _start_if_set_up(self) -> None:
        try:
            if self._loader.owner:
                await self._start()
        except RoostError as error:
            log.warning("%s", error.words)

    async def _start(self) -> "Bridge":
        try:
            # In a thread, since the SDK takes half a second to import.
            module = await asyncio.to_thread(importlib.import_module, "roost.slack.bridge")
        except ModuleNotFoundError as error:
            hint = "Install roost with its extra: in its clone, pipx install --force '.[slack]'"
            raise RoostError("slack_not_set_up", f"the Slack bridge needs {error.name}", hint) from None
        if self._bridge is None:
            self._bridge = module.Bridge(self._runtime, self._loader)
        return self._bridge
