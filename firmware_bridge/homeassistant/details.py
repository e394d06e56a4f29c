"""What comes with an action: a light's colour, a player's source, and a thermostat's set point range."""

from collections.abc import Mapping

from firmware_bridge.event import Details
from firmware_bridge.homeassistant.color_names import RGB_BY_NAME
from firmware_bridge.homeassistant.entities import text
from firmware_bridge.homeassistant.records import Attributes
from firmware_bridge.numbers import as_number
from firmware_bridge.tracking import colour

WITH_DETAILS = frozenset({"light", "media_player", "climate"})

_COLOR_MODES = ("hs", "xy", "rgb", "rgbw", "rgbww")


def details_in_state(domain: str, state: str | None, attributes: Attributes) -> Details | None:
    """What an entity in this state is set to. One that is off is set to nothing."""
    if state == "off":
        return None
    if domain == "light":
        # A light states its colour in every form that it supports. The mode tells which one was set.
        if attributes.color_mode == "color_temp":
            return _color_temperature(attributes.color_temp_kelvin, attributes.color_temp)
        return _color(_numbers(attributes.rgb_color, 3)) if attributes.color_mode in _COLOR_MODES else None
    if domain == "media_player":
        return _source(attributes.source)
    if state == "heat_cool" or as_number(attributes.temperature) is None:
        return _range(attributes.target_temp_low, attributes.target_temp_high)
    return None  # it works to one set point, and only remembers its range


def details_in_call(domain: str, data: Mapping[str, object]) -> Details | None:
    """What a call's data asks for."""
    if domain == "light":
        kelvin = data.get("color_temp_kelvin") or data.get("kelvin")
        return _asked_color(data) or _color_temperature(kelvin, data.get("color_temp"))
    if domain == "climate":
        return _range(data.get("target_temp_low"), data.get("target_temp_high"))
    return _source(data.get("source")) if domain == "media_player" else None


def _asked_color(data: Mapping[str, object]) -> Details | None:
    """However the call spells the colour."""
    if rgb := _numbers(data.get("rgb_color"), 3):
        return _color(rgb)
    if hs := _numbers(data.get("hs_color"), 2):
        return colour.from_hs(*hs)
    if xy := _numbers(data.get("xy_color"), 2):
        return colour.from_xy(*xy)
    if channels := _numbers(data.get("rgbw_color"), 4) or _numbers(data.get("rgbww_color"), 5):
        mixed = [part + max(channels[3:]) for part in channels[:3]]
        return _color([part / max(*mixed, 1) * max(channels) for part in mixed])
    named = RGB_BY_NAME.get((text(data.get("color_name")) or "").replace(" ", "").lower())
    return _color(list(named)) if named else None


def _color(rgb: list[float] | None) -> Details | None:
    if rgb is None or not all(0 <= part < 255.5 for part in rgb):
        return None
    return {"rgb_color": [round(part) for part in rgb]}


def _color_temperature(kelvin: object, mireds: object) -> Details | None:
    return colour.from_kelvin(kelvin) or colour.from_mired(mireds)


def _source(value: object) -> Details | None:
    return {"source": name} if (name := text(value)) else None


def _range(low: object, high: object) -> Details | None:
    low, high = as_number(low), as_number(high)
    return None if low is None or high is None else {"target_temp_low": low, "target_temp_high": high}


def _numbers(value: object, count: int) -> list[float] | None:
    if not isinstance(value, list) or len(value) != count:
        return None
    numbers = [number for part in value if (number := as_number(part)) is not None]
    return numbers if len(numbers) == count else None
