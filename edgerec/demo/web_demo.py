"""The web app on a simulated home that has some weeks behind it, and answers presses."""

import dataclasses
import tempfile
import threading
import time
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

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
_PAST_DAYS, _DAYS = 28, 42  # the demo begins in the week after the first, so it has a week left at least
_HOUR = 3600
_EVENING = range(17 * _HOUR, 24 * _HOUR, 120)  # the times of day at which it may begin
# Left undone on that evening, so that there is something to be reminded of.
_FORGOTTEN = {("lock.front_door", "locked"), ("cover.kitchen_blind", "closed")}
_GRACE = 600.0  # seconds for which the simulated residents leave everything to the visitor


def run_web_demo(web: WebSetup, seed: int, stop: threading.Event) -> None:
    """Run until `stop` is set. Nothing of it is left afterwards."""
    past, future, zone = stage_home(seed, time.time())
    with tempfile.TemporaryDirectory() as folder:
        with Journal(Path(folder), create=True) as journal:
            journal.merge(past)
        setup = Setup(None, Path(folder), timezone=zone, web=dataclasses.replace(web, first_owner=VISITOR))
        serve(setup, stop, lambda pipeline: SimulatedDevices(pipeline, future))


def stage_home(seed: int, now: float) -> tuple[list[Event], list[Event], str]:
    """A home's events before and after `now`, and a time zone in which that moment is its lively evening."""
    home = simulate_home(seed, _DAYS, dataclasses.replace(FAMILY, unrelated=0))
    hours = _hours_east(_EVENING[len(_EVENING) // 2], now)
    weekday = int((now + hours * _HOUR - MONDAY) // DAY) % 7
    midnight = MONDAY + (_PAST_DAYS + weekday) * DAY
    events = with_commands(home.records, home.events) + [
        event
        for event in home.events
        if not ((event.device, event.state) in _FORGOTTEN and _EVENING[0] <= event.time - midnight < DAY)
    ]
    start = _liveliest(events, [midnight + second for second in _EVENING])
    hours = _hours_east(start - midnight, now)
    past = [replace(event, time=event.time + now - start) for event in events if event.time <= start]
    future = [replace(event, time=event.time + now - start + _GRACE) for event in events[len(past) :]]
    return past, future, f"Etc/GMT{-hours:+d}"  # these zones' signs are reversed


def _liveliest(events: Sequence[Event], moments: Sequence[float]) -> float:
    """The first moment whose list has a reminder, a routine and details, or else the most of them."""
    engine, best, most = Engine(None, UTC), moments[0], -1
    for index in engine.walk(events, moments):
        listed = engine.list_at(moments[index], Viewer(VISITOR.user))
        has_details = any(entry.details for entry in listed.recommendations)
        shown = 2 * bool(listed.routines) + 2 * any(one.button for one in listed.reminders) + has_details
        if shown > most:
            best, most = moments[index], shown
    return best


def _hours_east(time_of_day: float, now: float) -> int:
    """Of the zone, from -12 to 11, where it is about that time of day now."""
    return (round((time_of_day - now) % DAY / _HOUR) + 12) % 24 - 12
