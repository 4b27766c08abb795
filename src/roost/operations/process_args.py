"""Text from a caller that has to reach a process."""

import os
from collections.abc import Mapping, Sequence

from roost.errors import RoostError


def check_words(words: Sequence[str]) -> None:
    for word in words:
        if "\0" in word or word != word.encode(errors="replace").decode():
            raise RoostError("bad_text", f"{word!a} is not valid UTF-8 text", "Agents cannot work with it.")


def check_environment(env: Mapping[str, str]) -> None:
    """Bytes that are not UTF-8 are fine here, as they are to the system."""
    try:
        if all(name and "=" not in name and b"\0" not in os.fsencode(name + value) for name, value in env.items()):
            return
    except UnicodeEncodeError:
        pass
    raise RoostError("bad_text", "the environment holds a variable that no process can be given")
