"""Runs an automation's config over events, one at a time. It shares no code with the report's back-test."""

import heapq
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import NamedTuple

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
STATES = {"turn_on": "on", "turn_off": "off", "open_cover": "open", "close_cover": "closed", "lock": "locked"}


class Run(NamedTuple):
    time: float
    changes: bool
    wanted: bool


def seconds(text):
    hours, minutes, rest = map(int, text.lstrip("-").split(":"))
    return (hours * 3600 + minutes * 60 + rest) * (-1 if text.startswith("-") else 1)


def steps_of(config):
    calls = [call for call in config["actions"] if "action" in call]
    return [(call["target"]["entity_id"], STATES.get(call["action"].partition(".")[2])) for call in calls]


def run_automation(config, events, start, stop, zone=UTC):
    """The runs that are triggered from `start` to `stop`. It knows the services that switch, and no level."""
    [trigger], steps = config["triggers"], steps_of(config)
    delay = sum(seconds(action["delay"]) for action in config["actions"] if "delay" in action)
    before, after = (0, 300) if trigger["trigger"] == "state" else (1800, 1800)
    events = [event for event in events if not (event.property or event.about or event.command)]
    order, states, runs, busy_until = count(), {}, [], 0.0
    due = [(time, next(order), "fire", None) for time in _times(trigger, events, start, stop, zone)]
    by_hand = {
        step: [e.time for e in events if (e.device, e.state) == step and e.cause != "automation"]
        for step in steps
    }
    heapq.heapify(due)

    def taken(step, now):
        times = by_hand[step]
        return any(time <= now + after for time in times[bisect_left(times, now - before) :][:1])

    def until(time):
        nonlocal busy_until
        while due and due[0][0] < time:
            now, _, what, entered = heapq.heappop(due)
            if what == "act":
                changing = [step for step in steps if states.get(step[0], (None,))[0] != step[1]]
                runs.append(Run(now, bool(changing), bool(changing) and all(taken(s, now) for s in changing)))
            elif entered and states[trigger["entity_id"]] != entered:
                continue
            elif max(start, busy_until) <= now <= stop and all(
                _holds(c, states, now, zone) for c in config["conditions"]
            ):
                busy_until = now + delay
                heapq.heappush(due, (now + delay, next(order), "act", None))

    for event in events:
        until(event.time)
        old = states.get(event.device, ("unknown",))[0]
        if old != event.state:
            states[event.device] = event.state, event.time
            if event.device == trigger.get("entity_id") and _matches(trigger, old, event.state):
                held = seconds(trigger.get("for", "0:0:0"))
                heapq.heappush(due, (event.time + held, next(order), "fire", states[event.device]))
    until(float("inf"))
    return runs


def _matches(trigger, old, new):
    return new == trigger["to"] and old == trigger.get("from", old) and old not in trigger.get("not_from", ())


def _times(trigger, events, start, stop, zone):
    if trigger["trigger"] == "sun":
        state = "above_horizon" if trigger["event"] == "sunrise" else "below_horizon"
        offset = seconds(trigger.get("offset", "0:0:0"))
        yield from (
            e.time + offset for e in events if (e.device, e.state) == ("sun.sun", state) and not e.seed
        )
    elif trigger["trigger"] == "time":
        day = datetime.fromtimestamp(start, zone).replace(hour=0, minute=0, second=0, microsecond=0)
        while day.timestamp() <= stop:
            yield (day + timedelta(seconds=seconds(trigger["at"]))).timestamp()
            day += timedelta(days=1)


def _holds(condition, states, now, zone):
    kind = condition["condition"]
    if kind in ("or", "not"):
        return any(_holds(one, states, now, zone) for one in condition["conditions"]) == (kind == "or")
    if kind == "state":
        state, since = states.get(condition["entity_id"], (None, 0))
        return state == condition["state"] and now - since >= seconds(condition.get("for", "0:0:0"))
    assert kind == "time"
    moment = datetime.fromtimestamp(now, zone)
    clock, after, before = f"{moment:%H:%M:%S}", condition.get("after", "00"), condition.get("before", "24")
    inside = after <= clock < before if after < before else not before <= clock < after
    return inside and DAYS[moment.weekday()] in condition.get("weekday", DAYS)
