"""The lines of `doctor`, and of every other report on whether something works."""

from roost import views


def passed(name: str, detail: str) -> views.Check:
    return {"name": name, "ok": True, "detail": detail, "hint": ""}


def failed(name: str, detail: str, hint: str) -> views.Check:
    return {"name": name, "ok": False, "detail": detail, "hint": hint}


def off(name: str, detail: str, hint: str) -> views.Check:
    """Something that has not been set up, and that not everyone needs."""
    return {"name": name, "ok": True, "detail": detail, "hint": hint, "off": True}


def judged(name: str, ok: bool, detail: str, hint: str) -> views.Check:
    return passed(name, detail) if ok else failed(name, detail, hint)
