"""What the daemon says about itself."""

import msgspec


class LiveHitRates(msgspec.Struct):
    """Of `targets` actions, the shares that were first on the list, on it, and the baseline's first."""

    targets: int
    first: float | None = msgspec.field(name="hr@1")
    listed: float | None
    baseline: float | None = msgspec.field(name="baseline_hr@1")


class Statistics(msgspec.Struct):
    """Counts since the daemon's start, and what is wrong now."""

    since: str
    model: str
    recording: bool
    paused: bool
    events: int
    actions: dict[str, int]
    hit_rate: LiveHitRates
    dropped: dict[str, int]
    never: list[str]
    trouble: list[str]
