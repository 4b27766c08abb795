"""Taking apart a command line whose flags have at most one value."""

from collections.abc import Collection, Iterator, Sequence


def by_flag(args: Sequence[str], switches: Collection[str]) -> Iterator[tuple[str | None, str]]:
    """Each word before `--` with the flag that it is or belongs to. Switches take no value."""
    flag = None
    for word in args:
        if word == "--":
            return
        if word.startswith("-"):
            name, has_value, _ = word.partition("=")
            yield name, word
            flag = None if has_value or name in switches else name
        else:
            yield flag, word
            flag = None
