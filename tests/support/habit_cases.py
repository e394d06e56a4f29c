"""Small histories with one habit each, and the report's view of them."""

import json
import random
from datetime import UTC

from edgerec.home.clock import DAY
from edgerec.importers.history import History, load_history
from edgerec.recommend.trust import Trust
from edgerec.report.build import Analysis
from edgerec.report.change_index import ChangeIndex
from tests.support.helpers import at

HOUR = 3600
HOSTILE = (
    "<script>window.hit = 1</script>",
    '"><img src="http://127.0.0.1:9/x" onerror="window.hit = 1">',
    "</textarea></style></svg><h1>big</h1>",
    "{{ 7 * 191 }} {% raw %} {# x #}",
    "a: b\n- !secret c # d",
    "\u202egnihtemos\x00",
    "W" * 255,
)


def in_order(events, zone=UTC):
    return History("test", sorted(events, key=lambda event: event.time), zone)


def analysed(events, zone=UTC, allow=(), never=(), all_changes=False):
    return Analysis(ChangeIndex(in_order(events, zone), all_changes=all_changes), Trust(allow, never))


def sentences(events, **options):
    return [offer.sentence for offer in analysed(events, **options).offers()]


def mornings(device, states=("on", "off"), days=28, hour=7, **fields):
    """The first state at about the same time each day, and the second at any time in the hours after."""
    rng = random.Random(hour)
    starts = [day * DAY + hour * HOUR + rng.gauss(0, 300) for day in range(days)]
    return [
        at(start + 4000 * step * rng.uniform(1, 9), device, state, **fields)
        for start in starts
        for step, state in enumerate(states)
    ]


def arrivals(days=28, wait=(5, 20), door="binary_sensor.front_door", lamp="light.hall", **fields):
    """In the evening a lamp follows the door; in the morning nothing does."""
    rng, events = random.Random(1), []
    for day in range(days):
        for hour in (rng.uniform(7, 9), rng.uniform(17, 21)):
            time = day * DAY + hour * HOUR
            events += [at(time, door, "on", **fields), at(time + rng.uniform(30, 200), door, "off", **fields)]
        events.append(at(time + rng.uniform(*wait), lamp, "on", **fields))
        events.append(at(time + rng.uniform(600, 9000), lamp, "off", **fields))
    return events


def mqtt_arrivals(tmp_path, topic, on, off):
    """The same from a capture, with a Zigbee lamp and a door that reports on `topic`."""
    lines = []
    for event in sorted(arrivals(), key=lambda event: event.time):
        message = {"topic": topic, "payload": on if event.state == "on" else off}
        if event.device == "light.hall":
            lamp = {"state": event.state.upper(), "brightness": 254}
            message = {"topic": "zigbee2mqtt/hall", "payload": json.dumps(lamp)}
        lines.append(json.dumps({"time": event.time, **message}))
    (tmp_path / "capture.jsonl").write_text("\n".join(lines))
    return load_history(tmp_path / "capture.jsonl", "UTC").events


def overridden_nights(days=28):
    """Two lamps go off by themselves each night, and the desk's is turned back on at weekends."""
    rng, events = random.Random(0), []
    for day in range(days):
        for lamp, hour in (("light.desk", 22), ("light.porch", 23)):
            time = day * DAY + hour * HOUR
            events += [
                at(time - rng.uniform(900, 18000), lamp, "on"),
                at(time, lamp, "off", cause="automation"),
            ]
        if day % 7 > 4:
            time = day * DAY + 22 * HOUR
            events += [at(time + rng.uniform(5, 40), "light.desk", "on")]
            events += [at(time + rng.uniform(600, 6000), "light.desk", "off")]
    return events
