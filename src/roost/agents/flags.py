"""Taking apart a command line flag by flag."""

from collections.abc import Collection, Iterator, Sequence


def by_flag(
    args: Sequence[str], switches: Collection[str], lists: Collection[str] = ()
) -> Iterator[tuple[str | None, str]]:
    """Each word before `--` with the flag that it is or belongs to. Switches take no value, and lists many."""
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
            flag = flag if flag in lists else None


def has_positional(args: Sequence[str], switches: Collection[str], lists: Collection[str] = ()) -> bool:
    """Whether any word is neither a flag nor a flag's value."""
    return "--" in args[:-1] or any(flag is None for flag, _ in by_flag(args, switches, lists))
