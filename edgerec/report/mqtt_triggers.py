"""Triggers on a device's own MQTT messages, for a home whose devices are no entities of Home Assistant."""

import re

from edgerec.home.devices.device import Device

_TASMOTA_COMMAND = re.compile(r"(^|/)cmnd(?=/)")
# What each field renders as when the device is on. A door that is open has no `contact`.
_ZIGBEE_ON = {"contact": "False", "occupancy": "True", "presence": "True", "vibration": "True", "state": "ON"}
_SHELLY_PAYLOADS = {
    r"(relay|light|white|color)/\d": {"on": "on", "off": "off"},
    r"input/\d": {"on": "1", "off": "0"},
    r"sensor/state": {"on": "open", "off": "close"},
}


def mqtt_trigger(device: Device, state: str) -> dict[str, str] | None:
    """None unless the message by which the device reports this state is known."""
    if device.route == "zigbee2mqtt":
        return _zigbee_trigger(device) if state == "on" else None
    if state not in ("on", "off") or (found := _report(device, state)) is None:
        return None
    return {"trigger": "mqtt", "topic": found[0], "payload": found[1]}


def _zigbee_trigger(device: Device) -> dict[str, str] | None:
    """Zigbee2MQTT repeats a device's whole state with each report, such as a battery's or a plug's meter.

    A trigger on a resting state or on a plug would fire all day, so only the start of an activity gets one.
    """
    topic, _, field = device.key.rpartition("/")
    command = device.about.commands.get("on") if device.about else None
    if device.category == "light" and command and command.payload == '{"state":"ON"}':
        topic, field = command.topic.removesuffix("/set"), "state"
    elif device.kind != "sensor" or field == "state":
        return None
    if field not in _ZIGBEE_ON:
        return None
    template = f"{{{{ value_json.{field} }}}}"
    return {"trigger": "mqtt", "topic": topic, "payload": _ZIGBEE_ON[field], "value_template": template}


def _report(device: Device, state: str) -> tuple[str, str] | None:
    command = device.about.commands.get(state) if device.about else None
    plain = command.topic if command and command.payload == state.upper() else None
    if device.route == "tasmota" and plain:
        return _TASMOTA_COMMAND.sub(r"\1stat", plain, count=1), state.upper()
    if device.route == "esphome" and plain:
        return plain.removesuffix("/command") + "/state", state.upper()
    if device.route == "esphome" and device.about and device.about.topic:
        return device.about.topic, state.upper()
    if device.route == "shelly":
        for ending, payloads in _SHELLY_PAYLOADS.items():
            if re.search(f"/{ending}$", device.key):
                return device.key, payloads[state]
    return None
