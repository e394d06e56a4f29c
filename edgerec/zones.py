"""Which time zone a home is in."""

from datetime import tzinfo
from typing import overload
from zoneinfo import ZoneInfo

from edgerec.errors import ArgumentError


@overload
def find_zone(name: str | None) -> ZoneInfo: ...
@overload
def find_zone(name: tzinfo) -> tzinfo: ...
def find_zone(name: str | tzinfo | None) -> tzinfo:
    """The zone of that name, or the system's. Raises `ArgumentError` if there is none."""
    if isinstance(name, tzinfo):
        return name
    try:
        if name is None or name == "":
            import tzlocal  # only needed until the journal holds a zone

            name = tzlocal.get_localzone_name() or "UTC"
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError, TypeError):
        what = "the system's time zone" if name is None else f"the time zone {name!r}"
        raise ArgumentError(f"{what} is not known; give one such as --timezone Europe/Berlin") from None
