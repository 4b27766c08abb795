"""Downloads the files that are attached to Slack messages, as uploads that a message can carry."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from urllib.parse import urlsplit

import aiohttp

from roost.core.signals import Json
from roost.core.text import one_line, well_formed
from roost.errors import RoostError
from roost.operations import uploads
from roost.operations.context import Context
from roost.slack.web_api import WebApi, outage_error, proxy_for


@contextlib.asynccontextmanager
async def downloaded(ctx: Context, api: WebApi, files: Sequence[Json]) -> AsyncIterator[list[str]]:
    """Yield the ids of the uploads, and then delete any that were not sent. A `SlackError` is worth a retry."""
    ids = []
    try:
        for file in files:
            ids.append(await _download(ctx, api, file))
        yield ids
    finally:
        for id in ids:
            uploads.discard(ctx, id)


async def _download(ctx: Context, api: WebApi, file: Json) -> str:
    credentials, url = api.credentials(), file.get("url_private_download") or file.get("url_private") or ""
    name = well_formed(file.get("name") or "file")[-255:]
    if not _is_slack_url(url, credentials.api_url):  # the request carries the bot token, which only Slack may see
        raise _refused(name, "it is stored outside Slack", "Upload the file itself, or send its address.")
    headers = {"Authorization": f"Bearer {credentials.bot_token}"}
    try:
        async with api.http.get(url, headers=headers, proxy=proxy_for(url)) as response:
            if response.status == 429 or response.status >= 500:
                raise outage_error()
            is_login_page = response.content_type == "text/html" and not name.lower().endswith((".html", ".htm"))
            if response.status != 200 or is_login_page:
                raise _refused(name, "Slack refused the download", "`roost slack check` shows if a scope is missing.")
            return (await uploads.receive(ctx, name, response.content.iter_chunked(2**16)))["id"]
    except (aiohttp.ClientError, TimeoutError) as error:
        raise outage_error(error) from None
    except OSError as error:
        raise _refused(name, error.strerror or str(error), "Is the disk full?") from None


def _is_slack_url(url: str, api_url: str) -> bool:
    file, api = urlsplit(url), urlsplit(api_url)
    return file[:2] == api[:2] or (file.scheme == "https" and file.netloc.endswith(f".{api.netloc}"))


def _refused(name: str, cause: str, hint: str) -> RoostError:
    return RoostError("bad_attachment", f"cannot fetch {one_line(name, 100)}: {cause}", hint)
