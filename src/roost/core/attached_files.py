"""The files that are sent with a message: their limits, the names of their copies, and how a prompt lists them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from roost.core.text import one_line, visible_chars
from roost.errors import BadInput, TooLarge

MAX_FILES = 20
MAX_FILE_BYTES = 50 * 2**20
MAX_TOTAL_BYTES = 100 * 2**20
# This holds for one image as it was sent, and for all of a message's images as the model gets them, in one request.
MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 120_000_000
HEAD_BYTES = 16  # enough to recognise an image
# File systems allow a name 255 bytes, and a character takes up to four.
_LONGEST_NAME = 60

# The formats that all the agents' models take, each with the extension of its copies.
_EXTENSIONS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n....IHDR",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_IMAGE_EXTENSION = re.compile(r"(?i)\.(png|jpe?g|gif|webp)$")
_LIST = re.compile(r'(?<!\S)Attached:\s(?=(?:@")?/)')
# What agents add to a prompt for an image: `[Image #1]`, a note that it was scaled, or its URL if they cannot take it.
_IMAGE_LABEL = re.compile(r"\[Image\b[^\[\]\n]*\]|file:///\S+")


@dataclass(frozen=True)
class AttachedFile:
    id: str  # a hash of its name and content, a dash, and a random part
    name: str  # as the sender gave it
    size: int
    image_type: str | None = None  # its media type, if it is an image that can be decoded
    scaled_size: int | None = None  # if it is too large for models, the size of the JPEG that they get instead

    @property
    def copy_name(self) -> str:
        """The name of its copy, which needs no quoting in a prompt or a shell.

        Agents go by the extension, so a copy has that of an image exactly if it is one.
        """
        normal = unicodedata.normalize("NFC", self.name.rpartition("/")[2])
        plain = "".join(c if c in ".-" or (c.isalnum() and visible_chars(c)) else "_" for c in normal)
        name = plain[-_LONGEST_NAME:].strip(".-") or "file"
        if self.image_type:
            return f"{_IMAGE_EXTENSION.sub('', name)}.{_EXTENSIONS[self.image_type]}"
        return _IMAGE_EXTENSION.sub(r"_\1", name)

    @property
    def scaled_name(self) -> str:
        return f"{self.copy_name}.small.jpg"


def image_type(head: bytes) -> str | None:
    """Return the media type of the image that begins with these bytes, or None if they are no image's."""
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)


def contents(ids: Sequence[str]) -> list[str]:
    """Return values that are equal for two uploads of the same files, by which a retry is recognised."""
    return [id.partition("-")[0] for id in ids]


def check_size(file: AttachedFile) -> None:
    name = one_line(file.name, 200)
    if not file.size:
        raise BadInput("empty_file", f"{name} is empty", "Leave it out.")
    if file.size > MAX_FILE_BYTES:
        hint = "Put it where the agent works, and send its path."
        raise TooLarge("file_too_large", f"{name} is over {MAX_FILE_BYTES >> 20} MiB", hint)
    if file.image_type and file.size > MAX_IMAGE_BYTES:
        raise TooLarge("file_too_large", f"the image {name} is over {MAX_IMAGE_BYTES >> 20} MiB", "Scale it down.")


def check_count(count: int) -> None:
    if count > MAX_FILES:
        message = f"the message has {count} files; the limit is {MAX_FILES}"
        raise BadInput("too_many_files", message, "Send them in several messages, or as one archive.")


def check_totals(files: Sequence[AttachedFile]) -> None:
    sizes, image_sizes = [f.size for f in files], [f.scaled_size or f.size for f in files if f.image_type]
    for what, counted, limit in (("images", image_sizes, MAX_IMAGE_BYTES), ("files", sizes, MAX_TOTAL_BYTES)):
        if sum(counted) > limit:
            message = f"together the {what} are over {limit >> 20} MiB"
            raise TooLarge("file_too_large", message, "Send them in several messages.")


def listed_after(text: str, references: Sequence[str], separator: str) -> str:
    """Return the prompt for a message: its text, and then the list of its files."""
    lines = [text.rstrip(), ""] if visible_chars(text) else []
    return separator.join([*lines, "Attached:", *references])


def without_list(prompt: str) -> str:
    """Return the text of a prompt that `listed_after` made. Any other prompt is returned whole."""
    return _LIST.split(prompt, maxsplit=1)[0]


def without_image_labels(prompt: str) -> str:
    return _IMAGE_LABEL.sub("", prompt)
