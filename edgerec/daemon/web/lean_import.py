"""Loads aiohttp without the system's certificate authorities."""

import os
from importlib import import_module


def load_aiohttp() -> None:
    """Importing it prepares its HTTP client, which edgerec never uses. The authorities would take 3 MiB.

    Call this before any thread is started, since it changes the environment for a moment.
    """
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import_module("aiohttp")
    finally:
        if before is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = before
