"""Downloading the files attached to Slack messages. They stay in roost's home until their session is removed."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp

from roost.core.signals import Json
from roost.core.text import short_id
from roost.errors import RoostError
from roost.slack.web_api import WebApi, outage_error, proxy_for

MAX_BYTES = 50 * 2**20


class Attachments:
    def __init__(self, api: WebApi, home: str) -> None:
        self._api, self._folder = api, Path(home, "attachments")

    async def fetch(self, session: str, file: Json) -> Path:
        """Download a file and return its path. Raises `SlackError` if a retry may work, and otherwise `RoostError`."""
        credentials, url = self._api.credentials(), file.get("url_private_download") or file.get("url_private") or ""
        name = re.sub(r"[^A-Za-z0-9._-]+", "_", file.get("name") or "")[-100:].lstrip(".") or "file"
        if not _is_slack_url(url, credentials.api_url):  # the request carries the bot token, which only Slack may see
            raise _refused(name, "it is stored outside Slack", "Upload the file itself, or send its address.")
        path = self._folder / session / short_id(file.get("id")) / name
        headers = {"Authorization": f"Bearer {credentials.bot_token}"}
        try:
            async with self._api.http.get(url, headers=headers, proxy=proxy_for(url)) as response:
                if response.status == 429 or response.status >= 500:
                    raise outage_error()
                is_login_page = response.content_type == "text/html" and not name.lower().endswith((".html", ".htm"))
                if response.status != 200 or is_login_page:
                    hint = "`roost slack check` shows if a scope is missing."
                    raise _refused(name, "Slack refused the download", hint)
                await _save(response, path)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise outage_error(error) from None
        except OSError as error:
            raise _refused(name, error.strerror or str(error), "Is the disk full?") from None
        return path

    def keep_only(self, sessions: Collection[str]) -> None:
        """Delete the attachments of all other sessions."""
        for name in os.listdir(self._folder) if self._folder.is_dir() else ():
            if name not in sessions:
                shutil.rmtree(self._folder / name, ignore_errors=True)


async def _save(response: aiohttp.ClientResponse, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as saved:
        async for chunk in response.content.iter_chunked(2**16):
            saved.write(chunk)
            if saved.tell() > MAX_BYTES:
                path.unlink()
                raise _refused(path.name, f"it is over {MAX_BYTES >> 20} MiB", "Copy it to the machine some other way.")


def _is_slack_url(url: str, api_url: str) -> bool:
    file, api = urlsplit(url), urlsplit(api_url)
    return file[:2] == api[:2] or (file.scheme == "https" and file.netloc.endswith(f".{api.netloc}"))


def _refused(name: str, cause: str, hint: str) -> RoostError:
    return RoostError("bad_attachment", f"cannot fetch {name}: {cause}", hint)
