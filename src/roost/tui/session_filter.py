"""Decides which sessions match the text of the board's filter."""

import os
from pathlib import PurePath

from roost import views
from roost.tui import labels


def matches(session: views.Session, wanted: str, home: str) -> bool:
    """Return whether the session matches every word. `status:` and `folder:` narrow a word to that field."""
    return all(_matches_word(session, word, home) for word in wanted.split())


def _matches_word(session: views.Session, word: str, home: str) -> bool:
    field, _, value = word.partition(":")
    if field == "status":  # a prefix is enough, so that the list narrows as the word is typed
        prefixes = tuple(filter(None, value.casefold().split(","))) or ("",)
        return session["status"].startswith(prefixes) or session["state"].startswith(prefixes)
    if field == "folder":
        return any(_is_in(folder, value, home) for folder in (session["folder"], labels.project_folder(session)))
    fields = [session["name"], session["agent"], session["folder"], session["state"], session["status"]]
    parts = (labels.status, labels.badges, labels.branch, labels.pulls, labels.goal_and_team)
    known = [*fields, session["title"] or "", session["model"] or "", *(part(session).plain for part in parts)]
    return word.casefold() in " ".join(known).casefold()


def _is_in(folder: str, wanted: str, home: str) -> bool:
    """A whole path takes the folders in or below it. Anything else is looked for within the folder's path."""
    wanted = home + wanted[1:] if f"{wanted}/".startswith("~/") else wanted
    if not os.path.isabs(wanted):
        return wanted.casefold() in folder.casefold()
    return any(PurePath(folder).is_relative_to(path) for path in (wanted, os.path.realpath(wanted)))
