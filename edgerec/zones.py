"""Which time zone a home is in."""

from zoneinfo import ZoneInfo

from edgerec.errors import EdgerecError


def find_zone(name: str | None) -> ZoneInfo:
    """The zone of that name, or the system's."""
    try:
        if not name:
            import tzlocal  # only needed until the journal holds a zone

            name = tzlocal.get_localzone_name() or "UTC"
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        what = "the system's time zone" if name is None else f"the time zone {name!r}"
        raise EdgerecError(f"{what} is not known; give one such as --timezone Europe/Berlin") from None
