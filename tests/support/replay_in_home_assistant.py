"""Replays a history in Home Assistant's own core and automation engine, on a clock that skips the waiting.

Home Assistant's Python runs this file, with `time-machine` installed. It reads a JSON document with `zone`,
`automations` and `events` (time, entity, state), and prints each service call with its time. With `sun` (a
first day and a count) instead, it prints the sunrises and sunsets that its sun trigger uses.
"""

import asyncio
import json
import sys
import tempfile
from datetime import UTC, datetime, timedelta

import time_machine
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.helpers.sun import get_astral_event_date
from homeassistant.setup import async_setup_component

LATITUDE, LONGITUDE = 51.5, 0.0


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock, and the wall clock, move only in `advance`."""

    def __init__(self, traveller, start):
        self.traveller, self.start, self.passed = traveller, start, 0.0
        super().__init__()

    def time(self):
        return self.passed

    async def advance(self, time):
        while True:
            for _ in range(100):
                await asyncio.sleep(0)
                if not self._ready:
                    break
            timers = [timer.when() for timer in self._scheduled if not timer.cancelled()]
            due = min(timers, default=float("inf")) + 1e-4
            if self.passed >= time - self.start:
                return
            self.passed = max(self.passed, min(due, time - self.start))
            self.traveller.move_to(self.start + self.passed)


async def replay(request, folder):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip, hass.config.latitude, hass.config.longitude = True, LATITUDE, LONGITUDE
    await hass.config.async_set_time_zone(request["zone"])
    if "sun" in request:
        first = datetime.fromtimestamp(request["sun"][0], UTC).date()
        days = [first + timedelta(days=day) for day in range(request["sun"][1])]
        return [
            [get_astral_event_date(hass, e, day).timestamp() for e in ("sunrise", "sunset")] for day in days
        ]
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    calls = []

    @core.callback
    def record(call):
        calls.append(
            [datetime.now(UTC).timestamp(), f"{call.domain}.{call.service}", *call.data["entity_id"]]
        )

    for automation in request["automations"]:
        for service in filter(None, (step.get("action") for step in automation["actions"])):
            hass.services.async_register(*service.split("."), record)
    assert await async_setup_component(hass, "automation", {"automation": request["automations"]})
    await hass.async_start()
    assert [state.state for state in hass.states.async_all("automation")] == ["on"] * len(
        request["automations"]
    )
    for time, entity, state in request["events"]:
        await hass.loop.advance(time)
        hass.states.async_set(entity, state)
    await hass.loop.advance(time + 1)
    return calls


if __name__ == "__main__":
    request = json.load(sys.stdin)
    start = request["events"][0][0] if "events" in request else request["sun"][0]
    with time_machine.travel(start, tick=False) as traveller, tempfile.TemporaryDirectory() as folder:
        print(json.dumps(SkippingLoop(traveller, start).run_until_complete(replay(request, folder))))
