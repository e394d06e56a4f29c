"""Decodes a JSON description, leaving out the fields that are not as expected."""

import re
from collections import Counter
from typing import Any

import msgspec

from firmware_bridge.errors import MalformedEvent
from firmware_bridge.tracking.message import Record, decode

_MAX_ODD = 64  # fields; each costs another attempt
_PLACE = re.compile(r" - at `\$((?:\.\w+|\[\d+\])*)[^`]*`$")
_any = msgspec.json.Decoder()


def salvage(
    payload: bytes, decoder: "msgspec.json.Decoder[Record]", limit: int, skipped: Counter[str]
) -> Record:
    """Raises `MalformedEvent` only if what remains lacks a required field."""
    try:
        return decode(payload, decoder, limit)
    except MalformedEvent:
        document = decode(payload, _any, limit)
    for odd in range(_MAX_ODD):
        try:
            record: Record = msgspec.convert(document, decoder.type, strict=False)
        except msgspec.ValidationError as error:
            if not _remove(document, error):
                break
        except RecursionError:
            break
        else:
            if odd:
                skipped["unexpected value"] += odd
            return record
    raise MalformedEvent("the JSON has a value of an unexpected type or size")


def _remove(document: Any, error: msgspec.ValidationError) -> bool:
    """Removes what the error names, as in `$.exposes[3].access`. False if that is the whole document."""
    place = _PLACE.search(str(error))
    steps = [int(s) if s.isdigit() else s for s in re.findall(r"\w+", place[1] if place else "")]
    # Where a list of plain values is odd, the rest would move up to places that mean something else.
    while steps and isinstance(steps[-1], int) and not _holds_objects(_at(document, steps[:-1])):
        steps.pop()
    if steps:
        del _at(document, steps[:-1])[steps[-1]]
    return bool(steps)


def _at(document: Any, steps: list[Any]) -> Any:
    for step in steps:
        document = document[step]
    return document


def _holds_objects(values: list[Any]) -> bool:
    return any(isinstance(value, dict) for value in values)
