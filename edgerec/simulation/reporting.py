"""Adds to a simulated log what Home Assistant would tell: areas, details, and device records."""

from msgspec.structs import replace

from edgerec.home.wording import device_name
from edgerec.simulation.rooms import Room
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import domain_of
from firmware_bridge.event import Event


def areas_of(rooms: list[Room]) -> dict[str, str]:
    return {device: room.area for room in rooms for device in room.devices}


def with_details(events: list[Event]) -> list[Event]:
    """Says what each bare number means. A dimmer that was off reports `on`, with its brightness."""
    lit: set[str] = set()
    log = []
    for event in events:
        domain = domain_of(event.device)
        if domain == "climate":
            event = replace(event, property="temperature")
        elif domain == "light":
            if event.state.isdigit() and event.device in lit:
                event = replace(event, property="brightness")
            elif event.state.isdigit():
                details = {"brightness": int(event.state), **(event.details or {})}
                event = replace(event, state="on", details=details)
            (lit.discard if event.state.endswith("off") else lit.add)(event.device)
        log.append(event)
    return log


def records_of(events: list[Event], rooms: list[Room], time: float) -> list[Event]:
    """An event that describes each device of the log."""
    classes = {sensor: "motion" for room in rooms for sensor in room.motion_sensors}
    for room in rooms:
        known = ((room.blind, "blind"), (room.door, "door"), (room.window, "window"))
        classes |= {device: category for device, category in known if device}
    members = {room.scene: tuple(room.lamps) for room in rooms}
    records = []
    for device, event in {event.device: event for event in events}.items():
        record = DeviceRecord(
            label=device_name(device, None).replace(" tv", " TV"),
            category=classes.get(device) or domain_of(device),
            area=event.area,
            members=members.get(device, ()),
            user=device.removeprefix("person.") if domain_of(device) == "person" else None,
        )
        records.append(Event(time, device, "", event.kind, about=record))
    return records
