"""A household that does everything through the list."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from edgerec.engine import Engine
from edgerec.home.action import Action
from edgerec.home.change import LEAD
from firmware_bridge.event import Event, Feedback


def live_through_the_list(
    engine: Engine, events: Iterable[Event], start: float, answer: Feedback | None
) -> Iterator[tuple[float, bool]]:
    """Take the events in. Yields the time of each action from `start` on, and whether it was listed first.

    With an `answer`, each of those is given as that answer, and the device's report then names no cause.
    Without one, people go on using their switches.
    """
    for event in events:
        device = engine.home.devices.by_key.get(event.device)
        by_hand = event.cause == "person" and (device is None or device.kind == "control")
        if by_hand and event.time >= start and not event.property:
            action, now = Action(event.device, "state", event.state), max(event.time - LEAD, engine.home.time)
            engine.home.advance(now)
            yield event.time, engine.rank(now).actions[:1] == [action]
            if answer:
                engine.step(action.answered(answer, event.time, event.user))
                event = replace(event, cause="unknown", user=None)
        engine.step(event)
