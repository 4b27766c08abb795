"""Reading a command as a phone types it: with an em dash for two hyphens, curly quotes, and apostrophes in prose."""

import re

from roost.errors import RoostError

_WORD = re.compile(r"""\s*(?:["“”]([^"“”]*)["“”]|['‘’]([^'‘’]*)['‘’]|(\S+))""")
_FLAG = re.compile(r"\s*(?:--|[—–])([A-Za-z][\w-]*)=?")


class CommandParser:
    def __init__(self, text: str, usage: str = "") -> None:
        self._rest, self.usage = text, usage
        self.options: dict[str, list[str]] = {}

    def next(self) -> str | None:
        if _FLAG.match(self._rest) or not (found := _WORD.match(self._rest)):
            return None
        self._rest = self._rest[found.end() :]
        return next(group for group in found.groups() if group is not None)

    def required(self, what: str) -> str:
        if not (word := self.next()):
            raise self.usage_error(f"{what} is missing")
        return word

    def read_options(self, with_values: tuple[str, ...] = (), switches: tuple[str, ...] = ()) -> None:
        while found := _FLAG.match(self._rest):
            name, self._rest = found[1].lower(), self._rest[found.end() :]
            if name not in with_values + switches:
                raise self.usage_error(f"Slack has no --{name}")
            self.options.setdefault(name, []).append(
                self.required(f"the value of --{name}") if name in with_values else ""
            )

    def option(self, name: str) -> str | None:
        return self.options[name][-1] if name in self.options else None

    def all(self, with_values: tuple[str, ...] = (), switches: tuple[str, ...] = ()) -> list[str]:
        """Every word that is left, with options anywhere among them."""
        words = []
        self.read_options(with_values, switches)
        while (word := self.next()) is not None:
            words.append(word)
            self.read_options(with_values, switches)
        return words

    @property
    def rest(self) -> str:
        """What is left, as it was typed."""
        return self._rest.strip()

    def usage_error(self, cause: str) -> RoostError:
        return RoostError("bad_command", cause, f"Use: {self.usage}" if self.usage else "`/roost help` lists them.")
