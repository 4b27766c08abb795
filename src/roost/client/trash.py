"""The trash of removed worktrees."""

from __future__ import annotations

from roost.client.base import Verbs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from roost import views


class TrashVerbs(Verbs):
    def trash(self) -> list[views.TrashEntry]:
        """The removed worktrees that are still kept, the newest first."""
        return list(self._link.call("GET", "/trash"))

    def empty_trash(self, ids: Sequence[str] | None = None) -> list[views.TrashEntry]:
        """Delete the entries with these ids for good, or by default all. Returns those that were deleted."""
        body = {"ids": None if ids is None else list(ids)}
        return list(self._link.call("POST", "/trash/empty", body, patience=None))
