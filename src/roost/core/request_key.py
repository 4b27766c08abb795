"""A caller's key for a request that makes something, so that sending the request again makes no second one."""

from dataclasses import dataclass

from roost.errors import RoostError


@dataclass(frozen=True)
class RequestKey:
    caller: str
    name: str
    request: str  # a fingerprint of what was asked for

    def repeats(self, earlier: "RequestKey | None") -> bool:
        """Whether this is the earlier request again. The same key on a different request is refused."""
        if earlier is None or (earlier.caller, earlier.name) != (self.caller, self.name):
            return False
        if earlier.request != self.request:
            message = f"the key {self.name!r} was used for another request"
            raise RoostError("key_reused", message, "Give each request a key of its own.")
        return True
