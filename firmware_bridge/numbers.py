"""Reads a number from a payload, an attribute or a state."""

import math


def as_number(value: object) -> float | None:
    """The value as a finite number, also from its text. None for anything else, booleans included."""
    if value is None or value is True or value is False:
        return None
    if isinstance(value, str) and value[:1].isalpha():  # most states are words, and an exception is slow
        return None
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
