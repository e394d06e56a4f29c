"""A lamp's colour: from the forms that devices report, to `rgb_color` or `color_temp_kelvin`."""

import colorsys

from firmware_bridge.event import Details
from firmware_bridge.numbers import as_number

KELVINS = (1000, 20_000)  # outside this range a lamp means "unknown"
# A lamp answers with the nearest colour that it can show. Differences up to these are not a new colour.
_SAME_CHANNEL, _SAME_MIRED = 8, 3
# To the wide-gamut RGB of Philips Hue, which Zigbee2MQTT and Home Assistant take an RGB colour to be in.
_XYZ_TO_RGB = (
    (1.656492, -0.354851, -0.255038),
    (-0.707196, 1.655397, 0.036152),
    (0.051713, -0.121364, 1.011530),
)


def from_kelvin(value: object) -> Details | None:
    kelvin = as_number(value)
    return {"color_temp_kelvin": round(kelvin)} if kelvin and KELVINS[0] <= kelvin <= KELVINS[1] else None


def from_mired(value: object) -> Details | None:
    mired = as_number(value)
    return from_kelvin(1e6 / mired) if mired else None


def from_rgb(*values: object) -> Details | None:
    """Scaled so that the strongest channel is 255, since brightness is reported apart."""
    channels = [number for value in values if (number := as_number(value)) is not None and number >= 0]
    if len(values) != 3 or len(channels) != 3 or not any(channels):
        return None
    return {"rgb_color": [round(channel / max(channels) * 255) for channel in channels]}


def from_hs(hue: object, saturation: object) -> Details | None:
    """Degrees and percent."""
    degrees, percent = as_number(hue), as_number(saturation)
    if degrees is None or percent is None or not (0 <= degrees <= 360 and 0 <= percent <= 100):
        return None
    return from_rgb(*colorsys.hsv_to_rgb(degrees / 360, percent / 100, 1))


def from_xy(x_value: object, y_value: object) -> Details | None:
    """CIE 1931 coordinates."""
    x, y = as_number(x_value), as_number(y_value)
    if x is None or y is None or not (0 <= x <= 1 and 0 < y <= 1):
        return None
    linear = [max(a * x + b * y + c * (1 - x - y), 0.0) for a, b, c in _XYZ_TO_RGB]
    top = max(linear) or 1.0
    return from_rgb(*(_gamma(channel / top) for channel in linear))


def _gamma(linear: float) -> float:
    """sRGB's transfer function."""
    return 12.92 * linear if linear <= 0.0031308 else float(1.055 * linear ** (1 / 2.4) - 0.055)


def looks_alike(one: Details, other: Details) -> bool:
    match [*one.values(), *other.values()]:
        case [list(first), list(second)]:
            return all(abs(a - b) <= _SAME_CHANNEL for a, b in zip(first, second, strict=True))
        case [int(first_kelvin), int(second_kelvin)]:
            return abs(1e6 / first_kelvin - 1e6 / second_kelvin) <= _SAME_MIRED
    return False
