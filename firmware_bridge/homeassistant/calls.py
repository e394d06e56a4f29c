"""What a `call_service` event asks for. Its other data, such as a lock's code, goes no further."""

from typing import NamedTuple

from firmware_bridge.domains import CONTROLS, facts_of
from firmware_bridge.event import TRIGGERED, Details
from firmware_bridge.homeassistant.details import details_in_call
from firmware_bridge.homeassistant.entities import entity_ids, text
from firmware_bridge.homeassistant.records import EventData
from firmware_bridge.homeassistant.services import requested
from firmware_bridge.numbers import as_number


class Call(NamedTuple):
    """One service call, and the state, level and details that it asks of its targets."""

    domain: str
    service: str
    targets: tuple[str, ...]  # none if it names an area, a device or a label
    state: str | None
    level: float | None
    details: Details | None = None


def read_call(event: EventData) -> Call:
    domain, service = str(event.domain), str(event.service)
    data = event.service_data if isinstance(event.service_data, dict) else {}
    targets = entity_ids(data.get("entity_id"))
    for target in (data.get("target"), event.target):
        targets = targets or entity_ids(target.get("entity_id") if isinstance(target, dict) else target)
    if domain == "script" and service not in ("turn_on", "turn_off", "toggle", "reload"):
        return Call(domain, service, entity_ids(f"script.{service}"), "on", None)
    if (domain, service) == ("automation", "trigger"):
        return Call(domain, service, targets, TRIGGERED, None)
    if service == "press" and facts_of(domain).kind == "button":
        return Call(domain, service, targets, "pressed", None)
    state, level = requested(domain, service, data) if domain in CONTROLS else (None, None)
    details = details_in_call(domain, data)
    if level is None and details:
        level = as_number(details.get("target_temp_low"))
    return Call(domain, service, targets, text(state), level, details)
