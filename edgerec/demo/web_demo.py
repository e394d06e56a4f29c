"""The web app on a simulated home that has some weeks behind it, and answers presses."""

import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import replace as replaced
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from edgerec.daemon.serving import serve
from edgerec.daemon.setup import Setup, WebSetup
from edgerec.daemon.web.keys import Grant
from edgerec.demo.simulated_devices import SimulatedDevices, with_commands
from edgerec.engine import Engine
from edgerec.home.clock import DAY
from edgerec.home.viewer import Viewer
from edgerec.journal.store import Journal
from edgerec.simulation.simulate import FAMILY, MONDAY, simulate_home
from firmware_bridge.event import Event

VISITOR = Grant("Resident 1", "owner", "resident_1")
_PAST_DAYS, _DAYS = 28, 63  # the demo begins between the two, and has a week left at least
_EVENING = range(17 * 3600, 23 * 3600 + 1800, 120)  # the times of day at which it may begin
_GRACE = 600.0  # seconds for which the simulated residents leave everything to the visitor
_HOUR = 3600


def run_web_demo(web: WebSetup, seed: int, stop: threading.Event) -> None:
    """Run until `stop` is set. Nothing of it is left afterwards."""
    home = simulate_home(seed, _DAYS, replaced(FAMILY, unrelated=0))
    events = with_commands(home.records, home.events) + home.events
    now = time.time()
    start = _liveliest_moment(events, now)
    # The home lies in whichever time zone has that time of day now. The Etc zones' signs are reversed.
    hours = _hours_east(start, now)
    zone = ZoneInfo(f"Etc/GMT{-hours:+d}")
    past = [replace(event, time=event.time + now - start) for event in events if event.time <= start]
    future = [replace(event, time=event.time + now - start + _GRACE) for event in events[len(past) :]]
    with tempfile.TemporaryDirectory() as folder:
        with Journal(Path(folder), create=True) as journal:
            journal.merge(past)
        setup = Setup(None, Path(folder), timezone=zone.key, web=replaced(web, first_owner=VISITOR))
        serve(setup, stop, lambda pipeline: SimulatedDevices(pipeline, future))


def _liveliest_moment(events: Sequence[Event], now: float) -> float:
    """An evening on today's weekday whose list has a reminder and a routine, as far as there is one."""
    days = (MONDAY + day * DAY for day in range(_PAST_DAYS, _DAYS - 7))
    moments = [day + second for day in days for second in _EVENING]
    moments = [one for one in moments if round((now + _hours_east(one, now) * _HOUR - one) / DAY) % 7 == 0]
    engine, best, most = Engine(None, UTC), moments[0], -1
    for index in engine.walk(events, moments):
        listed = engine.list_at(moments[index], Viewer(VISITOR.user))
        has_details = any(entry.details for entry in listed.recommendations)
        shown = 2 * bool(listed.routines) + 2 * any(one.button for one in listed.reminders) + has_details
        if shown > most:
            best, most = moments[index], shown
    return best


def _hours_east(simulated: float, now: float) -> int:
    """Of the zone, from -12 to 11, where `now` has about the time of day that `simulated` has in UTC."""
    return (round((simulated - now) % DAY / _HOUR) + 12) % 24 - 12
