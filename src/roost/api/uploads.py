from typing import Annotated

from fastapi import Query, Request
from starlette.requests import ClientDisconnect

from roost import views
from roost.api.calls import Call, new_router
from roost.errors import BadInput
from roost.operations import uploads

router = new_router("messages")
PATH = "/v1/uploads"
_RAW_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


@router.post("/uploads", status_code=201, openapi_extra={"requestBody": _RAW_BODY})
async def upload_file(
    call: Call,
    request: Request,
    name: Annotated[uploads.FileName, Query(description="The file's name.")],
    id: Annotated[str | None, Query(include_in_schema=False)] = None,
) -> views.File:
    """Upload the body as a file. Its `id` can go in the `files` of one message or new session, on any host."""
    try:
        return await uploads.receive(call, name, request.stream(), id)
    except ClientDisconnect:
        raise BadInput("bad_request", "the upload was cut short") from None


@router.delete("/uploads/{id}")
async def discard_upload(call: Call, id: uploads.UploadId) -> None:
    """Delete an upload that will not be sent. One that is left is deleted after a day."""
    uploads.discard(call, id)
