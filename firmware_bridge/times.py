"""Event times: ISO 8601 or Unix seconds in, Unix seconds out."""

import re
from datetime import datetime, tzinfo

from firmware_bridge.errors import MalformedEvent

LATEST = 7_258_118_400  # the year 2200
_SECONDS = re.compile(r"\d+([.,]\d+)?")
# Rows may be this far out of order before a repeated hour is taken as its second pass.
_DISORDER = 60.0


def read_time(value: str | float | datetime, zone: tzinfo, previous: float = 0.0) -> float:
    """Return Unix seconds.

    A time without an offset is in `zone`. In the hour that repeats when daylight saving ends,
    it is the first pass unless that lies before `previous`.
    """
    if isinstance(value, str):
        text = value.strip()
        try:
            value = float(text.replace(",", ".")) if _SECONDS.fullmatch(text) else _from_iso(text)
        except ValueError:
            raise MalformedEvent(f"time {text[:40]!r} is neither ISO 8601 nor Unix seconds") from None
    seconds = _from_datetime(value, zone, previous) if isinstance(value, datetime) else value
    if not 0 <= seconds < LATEST:
        raise MalformedEvent("time is not between 1970 and 2200 (Unix time counts seconds, not milliseconds)")
    return float(seconds)


def _from_iso(text: str) -> datetime:
    if len(text) <= len("2027-01-04"):
        raise ValueError("a date without a time of day")
    return datetime.fromisoformat(text.upper())


def _from_datetime(moment: datetime, zone: tzinfo, previous: float) -> float:
    if moment.tzinfo is not None:
        return moment.timestamp()
    first = moment.replace(tzinfo=zone).timestamp()
    if first >= previous - _DISORDER:
        return first
    return max(first, moment.replace(tzinfo=zone, fold=1).timestamp())
