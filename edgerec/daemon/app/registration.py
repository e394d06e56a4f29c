"""Makes the app known in Home Assistant: its entry in the sidebar, and its address for the integration."""

import logging
import socket
import threading
from contextlib import suppress
from pathlib import Path

from edgerec.daemon.app.supervisor import SupervisorApi, SupervisorError
from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.files import replacing

log = logging.getLogger(__name__)

_INTEGRATION = Grant("Home Assistant integration", "service")
_KEY_FILE = "integration.key"
_FIRST_START_DONE = "first-start.done"
_FIRST_RETRY, _LAST_RETRY = 1.0, 300.0  # seconds


def register(supervisor: SupervisorApi, state_dir: Path, port: int, stop: threading.Event) -> None:
    """Tries until it has worked, or `stop` is set. It waits for the page, so that no link leads nowhere."""
    while not _is_listening(port):
        if stop.wait(0.2):
            return
    pause = _FIRST_RETRY
    while not stop.is_set():
        try:
            _offer_integration(supervisor, state_dir, port)
            _turn_on_sidebar_and_watchdog(supervisor, state_dir)
            return
        except (SupervisorError, OSError) as error:
            log.warning("the app is not registered in Home Assistant yet: %s; trying again", error)
        stop.wait(pause)
        pause = min(2 * pause, _LAST_RETRY)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _offer_integration(supervisor: SupervisorApi, state_dir: Path, port: int) -> None:
    host = supervisor.call("/addons/self/info").get("hostname") or socket.gethostname()
    config = {"host": host, "port": port, "key": _integration_key(state_dir)}
    supervisor.call("/discovery", {"service": "edgerec", "config": config})


def _integration_key(state_dir: Path) -> str:
    """The same key at every start and after a restore, unless an owner has revoked it."""
    keys, path = KeyStore(state_dir), state_dir / _KEY_FILE
    with suppress(FileNotFoundError, UnicodeDecodeError):
        if keys.find_key(secret := path.read_text("ascii")):
            return secret
    secret = keys.create_key(_INTEGRATION)
    with replacing(path, mode=0o600) as stream:
        stream.write(secret.encode())
    return secret


def _turn_on_sidebar_and_watchdog(supervisor: SupervisorApi, state_dir: Path) -> None:
    """Both are off for a new app. This is done once, so an owner who turns them off is obeyed."""
    if not (done := state_dir / _FIRST_START_DONE).exists():
        supervisor.call("/addons/self/options", {"ingress_panel": True, "watchdog": True})
        done.touch(mode=0o600)
