"""The certificates that roost trusts when it calls Slack and GitHub."""

import functools
import os
import ssl

import certifi

HINT = (
    "If a proxy or a private authority signs it, set SSL_CERT_FILE to a file with that authority's certificate and run"
    " `roost daemon restart`."
)


@functools.cache
def context() -> ssl.SSLContext:
    """Trusts SSL_CERT_FILE or SSL_CERT_DIR if one is set, and otherwise both the system's authorities and Mozilla's.

    Both are needed. python.org's build for macOS finds no system certificates, and only the system has those of a
    corporate proxy.
    """
    trusted = ssl.create_default_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        trusted.load_verify_locations(certifi.where())
    return trusted


def rejection_reason(error: BaseException | None) -> str | None:
    """Returns why a certificate was rejected, if that caused the error or any error that it wraps."""
    while error is not None:
        if why := getattr(error, "verify_message", None):  # aiohttp's subclass of ssl's error lacks it
            return f"its certificate was rejected ({why})"
        error = error.__cause__ or error.__context__
    return None
