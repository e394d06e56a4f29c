"""What a device reported."""

from typing import Literal

import msgspec

Kind = Literal["control", "sensor", "button"]
Cause = Literal["person", "automation", "unknown"]


class Event(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One report. Dialects only report; `edgerec.home` decides what it means."""

    time: float
    device: str
    state: str
    kind: Kind | None = None
    cause: Cause = "unknown"
    id: str | None = None
    label: str | None = None
    user: str | None = None
    # A retained delivery: it tells a state, not that anything happened.
    seed: bool = False
    arrival: float | None = None
    # For dialects that can tell; edgerec's own cannot. The journal keeps them.
    property: str | None = None  # such as on or brightness
    command: bool = False  # a request to the device, not its report
    context_id: str | None = None
    parent_id: str | None = None
