"""Keys for requests. One that failed may still have arrived, so it is sent again with the key that it had."""

import secrets


class Retries:
    def __init__(self) -> None:
        self._failed: dict[str, tuple[object, str]] = {}  # by form: its last request, and that request's key

    def key_for(self, form: str, request: object) -> str:
        """A new key, unless the form's last request was the same and failed. Asking twice on purpose is done twice."""
        failed, key = self._failed.pop(form, (None, ""))
        return key if failed == request else secrets.token_hex(8)

    def note_failure(self, form: str, request: object, key: str) -> None:
        self._failed[form] = request, key
