"""The topics, and the list as it is published."""

import msgspec


class Topics:
    def __init__(self, prefix: str = "edgerec") -> None:
        self.events = f"{prefix}/events"
        self.recommendations = f"{prefix}/recommendations"
        self.status = f"{prefix}/status"


class Recommendation(msgspec.Struct, gc=False):
    id: str
    device: str
    state: str
    label: str
    probability: float
    confident: bool
    reason: str


class Recommendations(msgspec.Struct, gc=False):
    time: str
    expires: str
    after: str | None
    recommendations: list[Recommendation]
