"""Opens what the daemon needs, runs it, and starts it again after a damaged journal is set aside."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import UTC
from pathlib import Path

from edgerec.daemon.intake import Intake
from edgerec.daemon.loop import Loop
from edgerec.daemon.model_watch import ModelWatch
from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.ports import DeviceLink, Source
from edgerec.daemon.retention import Retention
from edgerec.daemon.setup import Setup
from edgerec.daemon.systemd import SystemdWatchdog
from edgerec.engine import Engine
from edgerec.errors import DamagedJournal, JournalError
from edgerec.files import replacing
from edgerec.journal.lock import lock_folder
from edgerec.journal.store import Journal

log = logging.getLogger(__name__)

_RESERVE = 1 << 18  # bytes
_SALVAGES = 3  # after which the disk itself must be failing

_Devices = Callable[[Pipeline], DeviceLink]


def serve(setup: Setup, stop: threading.Event, devices: _Devices | None = None) -> None:
    """Run until `stop` is set. `devices` makes a source that stands in for a broker, as in the demo."""
    # The engine's home, with its time zone, comes from the journal.
    engine = Engine(None, UTC, top_k=setup.top_k, allow=setup.allow, never=setup.never)
    models, watchdog = ModelWatch(setup.model, setup.state_dir, engine), SystemdWatchdog()
    if setup.web:
        from edgerec.daemon.web.lean_import import load_aiohttp

        load_aiohttp()
    setup.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(lock_folder(setup.state_dir)):
        for _ in range(_SALVAGES):
            try:
                return _run(setup, engine, models, watchdog, stop, devices)
            except DamagedJournal as error:
                from edgerec.journal.salvage import salvage

                aside, saved = salvage(setup.state_dir, watchdog.pulse)
                log.error("%s. It is set aside as %s; %d events were saved from it", error, aside.name, saved)
        _run(setup, engine, models, watchdog, stop, devices)


def _run(
    setup: Setup,
    engine: Engine,
    models: ModelWatch,
    watchdog: SystemdWatchdog,
    stop: threading.Event,
    devices: _Devices | None,
) -> None:
    """Wires the sources and outlets that are configured to one pipeline."""
    wall = setup.clock == "wall"
    with ExitStack() as stack:
        journal = stack.enter_context(_open(setup.state_dir))
        journal.set_zone(journal.zone(setup.timezone), replace=True)
        intake = Intake(setup.bot_users, wall=wall)
        pipeline = stack.enter_context(closing(Pipeline(engine, journal, intake, wall=wall)))
        sources: list[Source] = []
        if login := setup.home_assistant:
            from edgerec.daemon.home_assistant.source import HomeAssistantSource

            sources.append(stack.enter_context(closing(HomeAssistantSource(login, setup, journal, pipeline))))
        send = None
        if setup.broker:
            from edgerec.daemon.mqtt.source import MqttSource

            mqtt = stack.enter_context(closing(MqttSource(setup.broker, setup, journal, pipeline)))
            sources.append(mqtt)
            pipeline.outlets.append(mqtt.publisher)
            send = mqtt.send
        elif devices:
            sources.append(link := devices(pipeline))
            send = link.send
        if setup.web:
            from edgerec.daemon.web.server import serving_web

            bridge = stack.enter_context(serving_web(setup, setup.web, journal, pipeline, send))
            sources.append(bridge)
            pipeline.outlets.append(bridge)
        Loop(pipeline, sources, models, Retention(journal, setup.keep_days if wall else None), watchdog).run(
            stop
        )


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
