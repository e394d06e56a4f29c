"""Opens what the daemon needs, runs it, and starts it again after a damaged journal is set aside."""

import logging
import sqlite3
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from edgerec.daemon.intake import Intake
from edgerec.daemon.loop import Daemon
from edgerec.daemon.model_watch import ModelWatch
from edgerec.daemon.setup import Setup
from edgerec.daemon.systemd import SystemdWatchdog
from edgerec.errors import DamagedJournal, JournalError
from edgerec.files import replacing
from edgerec.journal.store import Journal
from firmware_bridge.connection import Connection

log = logging.getLogger(__name__)

_RESERVE = 1 << 18  # bytes
_SALVAGES = 3  # after which the disk itself must be failing


def serve(setup: Setup, stop: threading.Event) -> None:
    """Run until `stop` is set."""
    models, watchdog = ModelWatch(setup), SystemdWatchdog()
    setup.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(_lock(setup.state_dir)):
        for _ in range(_SALVAGES):
            try:
                return _run(setup, models, watchdog, stop)
            except DamagedJournal as error:
                from edgerec.journal.salvage import salvage

                aside, saved = salvage(setup.state_dir, watchdog.pulse)
                log.error("%s. It is set aside as %s; %d events were saved from it", error, aside.name, saved)
        _run(setup, models, watchdog, stop)


def _run(setup: Setup, models: ModelWatch, watchdog: SystemdWatchdog, stop: threading.Event) -> None:
    with ExitStack() as stack:
        journal = stack.enter_context(_open(setup.state_dir))
        journal.set_zone(journal.zone(setup.timezone), replace=True)
        intake = Intake(setup, journal)
        session = (setup.client_id or journal.client_id) if setup.keep_session else None
        connection = Connection(setup.broker, intake.topics, session=session, status=setup.topics.status)
        stack.enter_context(connection)
        daemon = stack.enter_context(closing(Daemon(setup, journal, intake, connection, models, watchdog)))
        daemon.run(stop)


def _open(state_dir: Path) -> Journal:
    """Even to be read, the journal needs some room. A reserve makes that after a restart on a full disk."""
    reserve = state_dir / "reserve"
    try:
        journal = Journal(state_dir, create=True)
    except JournalError as error:
        if isinstance(error, DamagedJournal) or not reserve.exists():
            raise
        reserve.unlink()
        return Journal(state_dir, create=True)
    if not reserve.exists():
        with suppress(OSError), replacing(reserve, mode=0o600) as stream:
            stream.write(bytes(_RESERVE))
    return journal


def _lock(state_dir: Path) -> sqlite3.Connection:
    """An open transaction is a lock that works on every system and ends with its process."""
    path = state_dir / "serve.lock"
    if not path.exists():
        path.touch(mode=0o600)
    path.chmod(0o600)
    try:
        held = sqlite3.connect(path, timeout=1)
        held.execute("PRAGMA journal_mode = OFF")
        held.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise JournalError(
            f"{state_dir}: {'another edgerec is serving from it' if busy else error}"
        ) from None
    return held
