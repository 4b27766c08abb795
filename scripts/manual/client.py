"""Generates the reference of `roost.Client` from its methods' signatures and docstrings."""

import inspect
import re
from collections.abc import Callable, Iterator

from roost import Client

from .markdown import line, table


def reference() -> Iterator[str]:
    yield f"`roost.Client{_parameters(Client.__init__)}`"
    yield inspect.getdoc(Client)
    for verbs in Client.__mro__[1:-1]:
        if methods := [method for name, method in vars(verbs).items() if not name.startswith("_")]:
            yield f"## {line(inspect.getmodule(verbs).__doc__).removesuffix('.')}"
            if verbs.__doc__:
                yield line(verbs.__doc__)
            yield table(("Method", "Returns", "Does"), map(_row, methods))


def _row(method: Callable[..., object]) -> tuple[str, ...]:
    returns = re.sub(r"\bviews\.", "", method.__annotations__["return"])
    return f"`{method.__name__}{_parameters(method)}`", f"`{returns}`", method.__doc__ or ""


def _parameters(method: Callable[..., object]) -> str:
    public = [given for given in inspect.signature(method).parameters.values() if not given.name.startswith("_")]
    return str(inspect.Signature([given.replace(annotation=given.empty) for given in public[1:]]))
