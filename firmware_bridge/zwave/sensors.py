"""The Z-Wave command classes that tell about people: sensors, scene buttons and a lock's notices."""

from functools import partial

from firmware_bridge.event import Cause
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice
from firmware_bridge.tracking.words import ON_OFF, Words
from firmware_bridge.zwave.values import ValueAddress, value_of

_MOTION = {"0": "off", "7": "on", "8": "on"}
_DOOR = {"22": "on", "5632": "on", "5633": "on", "23": "off", "0": ""}
_SENSORS: dict[tuple[str, str], tuple[str, Words]] = {
    ("sensor_binary", "Motion"): ("motion", ON_OFF),
    ("sensor_binary", "Door-Window"): ("opening", ON_OFF),
    ("sensor_binary", "Any"): ("sensor", ON_OFF),
    ("notification", "Motion_sensor_status"): ("motion", _MOTION),
    ("notification", "Door_state"): ("opening", _DOOR),
    ("notification", "Door_state_simple"): ("opening", _DOOR),
}
_METERS = {
    ("sensor_multilevel", "Illuminance"): "illuminance",
    ("sensor_multilevel", "Air_temperature"): "temperature",
    ("sensor_multilevel", "Humidity"): "humidity",
    ("sensor_multilevel", "Power"): "power",
    ("meter", "66049"): "power",  # electric, consumed, in watts
}
_GESTURES = {"0": "single", "1": "release", "2": "hold", "3": "double", "4": "triple", "5": "4x", "6": "5x"}
_LOCK_NOTICES: dict[str, Cause] = {"Manual_": "person", "Keypad_": "person", "Auto_lock": "automation"}
_HELD = 1.0  # seconds; a held key is reported again every 200 ms


def bind_sensor(address: ValueAddress) -> Reader | None:
    what = (address.kind, address.key or address.field)
    if what in _SENSORS:
        category, words = _SENSORS[what]
        sensor = address.tracked(TrackedDevice, category, category)
        return lambda message: sensor.read(value_of(message), words, message)
    if what in _METERS and (address.kind != "meter" or address.field == "value"):
        meter = address.tracked(Meter, _METERS[what], _METERS[what])
        return lambda message: meter.measure(value_of(message), message)
    if address.kind == "central_scene" and address.field == "scene":
        return _Key(address.tracked(Button, f"button{address.key.lstrip('0')}", "button")).read
    if what == ("scene_activation", "sceneId"):
        button = address.tracked(Button, "button", "button")
        return lambda message: button.press(value_of(message), message)
    if address.kind == "notification" and address.key.endswith("_operation"):
        for start, cause in _LOCK_NOTICES.items():
            if address.key.startswith(start):
                return partial(_explain, address, cause)
    return None


class _Key:
    """A scene key, whose repeats while it is held count once."""

    def __init__(self, button: Button) -> None:
        self._button, self._held = button, -_HELD

    def read(self, message: Message) -> Events:
        gesture = self._button.word(value_of(message), _GESTURES)
        repeated = gesture == "hold" and message.now - self._held < _HELD
        self._held = message.now if gesture == "hold" else -_HELD
        return () if repeated else self._button.press(gesture, message)


def _explain(address: ValueAddress, cause: Cause, message: Message) -> Events:
    """The payload is left unread: it can hold the code that was typed."""
    if lock := address.node.devices.get(address.device("lock")):
        lock.explain(cause, message)
    return ()
