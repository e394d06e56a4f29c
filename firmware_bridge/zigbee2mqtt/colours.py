"""Reads a Zigbee lamp's colour, and writes the commands that set it."""

from firmware_bridge.device_record import Command
from firmware_bridge.event import Details
from firmware_bridge.tracking import colour
from firmware_bridge.tracking.message import Fields
from firmware_bridge.zigbee2mqtt.exposes import Part


class ColourReader:
    """A lamp repeats its colour in all forms, and `color_mode` says which of them is in effect."""

    def __init__(self, part: Part) -> None:
        ending = part.field.removeprefix("state")
        self._names = (f"color_mode{ending}", f"color_temp{ending}", f"color{ending}")
        self._last: tuple[object, ...] = (None, None, None)
        self._attributes: Fields = {}

    def read(self, fields: Fields) -> Details | None:
        """None unless the colour's fields have changed."""
        mode_name, temperature_name, colour_name = self._names
        if len(fields) == 1:
            fields = self._gather(fields)
        values = (fields.get(mode_name), fields.get(temperature_name), fields.get(colour_name))
        if values == self._last:
            return None
        mode, temperature, shade = self._last = values
        if mode == "color_temp" or not isinstance(shade, dict):
            return colour.from_mired(temperature) if mode in ("color_temp", None) else None
        by_hue = colour.from_hs(shade.get("hue", shade.get("h")), shade.get("saturation", shade.get("s")))
        return (mode == "hs" and by_hue) or colour.from_xy(shade.get("x"), shade.get("y")) or by_hue

    def _gather(self, fields: Fields) -> Fields:
        """The `attribute` output has a message for each field: `color-x` and then `color-y`, say."""
        ((name, value),) = fields.items()
        whole, _, axis = name.partition("-")
        if name in self._names:
            self._attributes[name] = value
        elif whole == self._names[2] and axis in ("x", "y", "hue", "saturation"):
            self._attributes[axis] = value
            if axis in ("y", "saturation"):
                self._attributes[whole] = {key: one for key, one in self._attributes.items() if key != whole}
        return self._attributes


def colour_commands(part: Part, topic: str) -> dict[str, Command]:
    ending = part.field.removeprefix("state")
    payloads = {
        "rgb_color": f'{{"color{ending}":{{"r":$red,"g":$green,"b":$blue}}}}',
        "color_temp_kelvin": f'{{"color_temp{ending}":$mired}}',
    }
    return {detail: Command(topic, payloads[detail]) for detail in part.details}
