"""What opens the board: its token, the cookie made from that, and tokens that log in once."""

import hmac
import secrets
import time

from roost.core.text import short_id

ONE_TIME_LIFE = 120.0


class Keys:
    def __init__(self, token: str, home: str) -> None:
        self._token = token
        self._one_time: dict[str, float] = {}  # and when each lapses
        # Browsers share cookies between ports, so two roosts on one machine need two names.
        self.cookie_name = f"roost-{short_id(home)}"
        self.cookie = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()

    def one_time(self) -> str:
        """For a browser's command line, which every user of the machine can read."""
        now, token = time.monotonic(), secrets.token_hex(24)
        self._one_time = {kept: end for kept, end in self._one_time.items() if end > now} | {token: now + ONE_TIME_LIFE}
        return token

    def log_in(self, token: str) -> bool:
        return _same(token, self._token) or self._one_time.pop(token, 0) > time.monotonic()

    def admit(self, authorization: str | None, cookies: dict[str, str]) -> bool:
        if authorization and (words := authorization.split()) and words[0].lower() == "bearer":
            return _same(" ".join(words[1:]), self._token)
        return _same(cookies.get(self.cookie_name, ""), self.cookie)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
