"""Where a broker is, and how to sign in."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from firmware_bridge.errors import BrokerError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    """An MQTT broker's address, credentials and TLS settings."""

    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    @classmethod
    def from_url(
        cls,
        url: str,
        *,
        username: str | None = None,
        password: str | None = None,
        ca_file: Path | None = None,
        verify: bool = True,
    ) -> "Broker":
        # The address may hold a password, so no message repeats it.
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port = parts.port or _PORTS[parts.scheme]
            if (
                parts.scheme not in _PORTS
                or not parts.hostname
                or parts.path.strip("/") + parts.query + parts.fragment
            ):
                raise ValueError
            parts.hostname.encode("idna")
        except (ValueError, KeyError):
            raise BrokerError(
                "the broker's address must look like mqtt://HOST:PORT or mqtts://HOST:PORT"
            ) from None
        username = username or unquote(parts.username or "") or None
        password = password or unquote(parts.password or "") or None
        if password and not username:
            raise BrokerError("a password needs a user name; give --username")
        if parts.scheme == "mqtt" and (ca_file or not verify):
            raise BrokerError("TLS options need an mqtts:// address")
        return cls(
            parts.hostname,
            port,
            username,
            password,
            _tls(ca_file, verify) if parts.scheme == "mqtts" else None,
        )


def _tls(ca_file: Path | None, verify: bool) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise BrokerError(f"{ca_file} is not a readable PEM certificate: {error.strerror}") from None
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
