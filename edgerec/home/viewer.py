"""Whom a list is for."""

from typing import NamedTuple


class Viewer(NamedTuple):
    """A person, who is an event's `user`, and a room. Either may be left open."""

    person: str | None = None
    area: str | None = None


HOUSEHOLD = Viewer()
