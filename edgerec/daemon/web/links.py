"""The address at which residents reach the page, and sign-in links to it."""

import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from edgerec.daemon.setup import WebSetup
from edgerec.errors import ArgumentError
from edgerec.files import replacing

USUAL_PORT = 8099
_NOTE = "web.url"  # in the state folder, where `edgerec invite` finds it
_INTERFACE_ADDRESS = 0x8915  # Linux's SIOCGIFADDR


def split_address(text: str) -> tuple[str, int]:
    """HOST:PORT, as `--web` takes it."""
    host, _, port = text.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 65536) or "/" in host:
        raise ArgumentError(f"--web takes HOST:PORT, such as 0.0.0.0:{USUAL_PORT}, not {text!r}")
    return host.strip("[]"), int(port)


def checked_url(text: str) -> str:
    """An address as a browser shows it, ending in a slash."""
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.fragment):
            return text.rstrip("/") + "/"
    raise ArgumentError(f"--web-url must look like https://home.example/edgerec/, not {text!r}")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")


def page_url(setup: WebSetup, port: int) -> str:
    """`port` is the one in use, which the system has chosen if the setup says 0."""
    if setup.url:
        return setup.url
    host = _own_address() if setup.host in ("0.0.0.0", "::") else setup.host
    return f"http{'s' if setup.certificate else ''}://{f'[{host}]' if ':' in host else host}:{port}/"


def note_url(state_dir: Path, url: str) -> None:
    if noted_url(state_dir) != url:
        with suppress(OSError), replacing(state_dir / _NOTE, mode=0o600) as stream:
            stream.write(url.encode())


def noted_url(state_dir: Path) -> str | None:
    """The address of the daemon that last served the page from this folder."""
    try:
        return (state_dir / _NOTE).read_text("utf-8")
    except (OSError, UnicodeDecodeError):
        return None


def sign_in_link(url: str, secret: str) -> str:
    """Browsers do not send what follows the #, so no proxy logs it, and no link preview uses it up."""
    return f"{url}sign-in#{secret}"


def _own_address() -> str:
    """This machine's address in the home network, found without sending anything. Else its name."""
    with suppress(OSError, ImportError, StopIteration), socket.socket(type=socket.SOCK_DGRAM) as probe:
        import fcntl

        routes = (line.split() for line in Path("/proc/self/net/route").read_text().splitlines())
        interface = next(route[0] for route in routes if route[1:2] == ["00000000"])
        answer = fcntl.ioctl(probe, _INTERFACE_ADDRESS, interface.encode().ljust(256, b"\0"))
        return socket.inet_ntoa(answer[20:24])
    return socket.gethostname()
