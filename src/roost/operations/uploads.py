"""Takes the files that a message is about to carry.

A caller always gives a file's bytes and never its path, so nobody can have the daemon read what they cannot.
"""

from collections.abc import AsyncIterable, Sequence
from typing import Annotated

from pydantic import Field

from roost import views
from roost.core import attached_files, authority
from roost.core.attached_files import AttachedFile
from roost.errors import NotFound
from roost.operations import input_limits, serializers
from roost.operations.context import Context

# An id becomes the name of a folder, so nothing else may pass for one.
ID_PATTERN = r"^[a-z2-7]{8}-[a-z2-7]{8}$"
UploadId = Annotated[str, Field(pattern=ID_PATTERN)]
UploadIds = Annotated[list[UploadId] | None, Field(description="The ids of uploads, from `POST /v1/uploads`.")]
FileName = Annotated[str, Field(min_length=1, max_length=1000)]
ForwardedId = Annotated[str | None, Field(pattern=ID_PATTERN)]


@input_limits.enforced
async def receive(ctx: Context, name: FileName, chunks: AsyncIterable[bytes], id: ForwardedId = None) -> views.File:
    """Store a file until a message takes it. A roost that forwards a message gives the `id` that the file has there."""
    authority.require(ctx.caller, "start")
    return serializers.file(await ctx.runtime.services.files.receive(name, chunks, id))


@input_limits.enforced
def discard(ctx: Context, id: UploadId) -> None:
    authority.require(ctx.caller, "start")
    ctx.runtime.services.files.discard([id])


def find(ctx: Context, ids: Sequence[str]) -> tuple[AttachedFile, ...]:
    """Return these uploads, or refuse them if one has gone or they are too much for one message."""
    attached_files.check_count(len(ids))
    found = []
    for id in dict.fromkeys(ids):
        if (file := ctx.runtime.services.files.upload(id)) is None:
            raise NotFound("unknown_upload", f"the upload {id} has been sent or has expired", "Attach the file again.")
        found.append(file)
    attached_files.check_totals(found)
    return tuple(found)
