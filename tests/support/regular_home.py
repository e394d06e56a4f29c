"""A small home with a five-step homecoming and a bedtime routine, day after day."""

import random

from edgerec.home.clock import DAY
from tests.support.helpers import at

HOUR = 3600
HOMECOMING = [
    ("light.hall", "on", "Hall"),
    ("light.sofa", "on", "Living room"),
    ("cover.lounge_blind", "closed", "Living room"),
    ("media_player.radio", "playing", "Kitchen"),
    ("light.counter", "on", "Kitchen"),
]
UNDONE = {"on": "off", "closed": "open", "playing": "off"}
ORANGE = {"brightness": 40, "rgb_color": [255, 140, 40]}


def regular_day(day, *, without=(), user=None, tracked=False, minutes=8):
    """Out from 08:00 to about 18:00, and to bed at about 22:30. `without` names actions to leave out."""
    rng = random.Random(day)
    wake, back, bed = (day * DAY + h * HOUR + round(rng.gauss(0, minutes * 60)) for h in (7, 18, 22.5))
    leave = day * DAY + 8 * HOUR + rng.randrange(300)
    rows = [(wake, "cover.lounge_blind", "open"), (wake + 900, "lock.front", "unlocked")]
    for time, where in ((leave, "not_home"), (back, "home")):
        rows += [(time, "binary_sensor.front_door", "on"), (time + 6, "binary_sensor.front_door", "off")]
        rows += [(time + 7, "person.a", where)] * tracked
    rows += [(back + 20 * (i + 1) + rng.randrange(9), *step[:2]) for i, step in enumerate(HOMECOMING)]
    off = [(device, UNDONE[state]) for device, state, _ in HOMECOMING if not device.startswith("cover")]
    rows += [(bed + 15 * i, *step) for i, step in enumerate([*off, ("lock.front", "locked")])]
    areas = {device: area for device, _, area in HOMECOMING} | {"lock.front": "Hall"}
    return [
        at(
            time,
            device,
            state,
            cause="person",
            user=user,
            area=areas[device],
            details=_details(device, state),
        )
        if device in areas
        else at(time, device, state)
        for time, device, state in sorted(rows)
        if (device, state) not in without
    ]


def regular_days(days, first=0, **options):
    return [event for day in range(first, first + days) for event in regular_day(day, **options)]


def _details(device, state):
    return ORANGE if (device, state) == ("light.sofa", "on") else None
