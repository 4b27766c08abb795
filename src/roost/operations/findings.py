"""Builds the lines of `doctor`, `slack check` and `alerts test`, each of which says whether something works."""

from roost import views


def passed(name: str, detail: str) -> views.Check:
    return {"name": name, "ok": True, "detail": detail, "hint": ""}


def failed(name: str, detail: str, hint: str) -> views.Check:
    return {"name": name, "ok": False, "detail": detail, "hint": hint}


def off(name: str, detail: str, hint: str) -> views.Check:
    """Report something optional that is not set up. It does not count as a failure."""
    return {"name": name, "ok": True, "detail": detail, "hint": hint, "off": True}


def passed_if(name: str, ok: bool, detail: str, hint: str) -> views.Check:
    return passed(name, detail) if ok else failed(name, detail, hint)
