"""Keeps the copies of the files that are sent with messages.

    uploads/ID/NAME, uploads/ID.json     a file that no message has taken yet, and its description
    attachments/SESSION/ID/NAME          a file of one of the session's messages
    attachments/SESSION/linked-*         a symbolic link to a folder of the agent's that has the files too

Each file has a folder to itself, so that two with the same name can both keep it. A large image's smaller copy is
there too.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import AsyncIterable, Collection, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from roost import files
from roost.core import attached_files
from roost.core.attached_files import AttachedFile
from roost.core.text import one_line, short_id
from roost.errors import TooLarge, Unavailable
from roost.home import Home
from roost.system import commands

UPLOAD_LIFETIME = 24 * 3600
SCALING_TIMEOUT = 45.0
_PRIVATE_FOLDER = 0o700


class FileStore:
    def __init__(self, home: Home) -> None:
        # Agents resolve symbolic links before they compare a path with what they may read.
        self._uploads, self._attachments = (Path(os.path.realpath(path)) for path in (home.uploads, home.attachments))

    async def receive(self, name: str, chunks: AsyncIterable[bytes], id: str | None = None) -> AttachedFile:
        """Store an upload durably. One that is refused or cut short leaves nothing behind."""
        unique = short_id(secrets.token_bytes())
        self._uploads.mkdir(_PRIVATE_FOLDER, exist_ok=True)
        (draft := self._uploads / f"{unique}{files.DRAFT_SUFFIX}").mkdir(_PRIVATE_FOLDER)
        try:
            file, digest = await _write(draft / "content", name, chunks)
            file = replace(file, id=id or f"{short_id(name, digest)}-{unique}")
            file = await _decoded(draft, file) if file.image_type else file
            (draft / "content").rename(draft / file.copy_name)
            for path in (*draft.iterdir(), draft):
                await asyncio.to_thread(files.sync, path)
            self.discard([file.id])
            draft.rename(self._uploads / file.id)
            files.write(self._uploads / f"{file.id}.json", json.dumps(asdict(file)).encode())
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return file

    def upload(self, id: str) -> AttachedFile | None:
        """Return the upload with this id, unless it has been sent or has expired."""
        try:
            file = AttachedFile(**json.loads((self._uploads / f"{id}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None
        return file if self.upload_path(file).exists() else None

    def upload_path(self, file: AttachedFile) -> Path:
        return self._uploads / file.id / file.copy_name

    def discard(self, ids: Sequence[str]) -> None:
        """Delete these uploads, if they are still there."""
        for id in ids:
            files.remove(self._uploads / f"{id}.json")
            shutil.rmtree(self._uploads / id, ignore_errors=True)

    @contextlib.contextmanager
    def attaching(self, session: str, uploads: Sequence[AttachedFile]) -> Iterator[None]:
        """Move uploads durably to the session's folder, and move them back if the block fails to store its message."""
        folder = self.folder(session)
        with contextlib.ExitStack() as undo:
            if uploads:
                self._attachments.mkdir(_PRIVATE_FOLDER, exist_ok=True)
                folder.mkdir(_PRIVATE_FOLDER, exist_ok=True)
                for file in uploads:
                    if not (folder / file.id).exists():  # it does if a crash kept its message from being stored
                        (self._uploads / file.id).rename(folder / file.id)
                        undo.callback((folder / file.id).rename, self._uploads / file.id)
                for changed in (folder, self._attachments, self._attachments.parent):
                    files.sync(changed)
            yield
            undo.pop_all()
        self.discard([file.id for file in uploads])

    def folder(self, session: str) -> Path:
        return self._attachments / session

    def path(self, session: str, file: AttachedFile) -> Path:
        return self.folder(session) / file.id / file.copy_name

    def link_into(self, parent: Path, session: str, file: AttachedFile) -> Path:
        """Make the file appear below a folder of the agent's too, until the session is removed. Return that path."""
        folder = parent / _linked_name(session)
        with contextlib.suppress(FileExistsError):
            (self.folder(session) / f"linked-{short_id(str(folder))}").symlink_to(folder)
        folder.mkdir(_PRIVATE_FOLDER, exist_ok=True)
        (path := folder / file.id / file.copy_name).parent.mkdir(_PRIVATE_FOLDER, exist_ok=True)
        files.remove(path)
        try:
            os.link(self.path(session, file), path)
        except OSError:  # the folder is on another file system
            shutil.copy(self.path(session, file), path)
        return path

    def remove(self, session: str) -> None:
        """Delete all of a session's files."""
        for link in self.folder(session).glob("linked-*"):
            if (folder := link.resolve()).name == _linked_name(session):
                shutil.rmtree(folder, ignore_errors=True)
        shutil.rmtree(self.folder(session), ignore_errors=True)

    def sessions_other_than(self, known: Collection[str]) -> list[str]:
        """Return the sessions that have files and are not among these."""
        return [folder.name for folder in self._attachments.glob("*") if folder.name not in known]

    def expire_uploads(self, now: float) -> None:
        for path in self._uploads.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < now - UPLOAD_LIFETIME:
                    self.discard([path.name.removesuffix(".json")])


async def _write(path: Path, name: str, chunks: AsyncIterable[bytes]) -> tuple[AttachedFile, str]:
    """Write the chunks to a private file, stopping as soon as they are too many. Return its description and hash."""
    file, head, digest = AttachedFile("", name, 0), b"", hashlib.sha256()
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, files.PRIVATE), "wb") as written:  # noqa: ASYNC230 - chunks are small
        async for chunk in chunks:
            head += chunk[: attached_files.HEAD_BYTES - len(head)]
            file = replace(file, size=file.size + len(chunk), image_type=attached_files.image_type(head))
            if chunk:
                attached_files.check_size(file)
            written.write(chunk)
            digest.update(chunk)
    attached_files.check_size(file)
    return file, digest.hexdigest()


async def _decoded(folder: Path, image: AttachedFile) -> AttachedFile:
    """Make a smaller copy of the image if models need one. A damaged image becomes an ordinary file."""
    source, copy, name = folder / "content", folder / image.scaled_name, one_line(image.name, 200)
    program = [sys.executable, "-P", "-m", "roost.system.image_scaler", str(source), str(copy)]
    result = await commands.run(program, timeout=SCALING_TIMEOUT)
    match result.output.strip():
        case "fits":
            return image
        case "scaled":
            return replace(image, scaled_size=copy.stat().st_size)
        case "damaged":
            return replace(image, image_type=None)
        case "too_many_pixels":
            message = f"the image {name} has over {attached_files.MAX_PIXELS:,} pixels"
            raise TooLarge("file_too_large", message, "Scale it down.")
    cause = result.problem.rpartition("\n")[2]
    raise Unavailable("store_failed", f"cannot scale the image {name}: {cause}", "Is the disk full?")


def _linked_name(session: str) -> str:
    return f"roost-{session}"
