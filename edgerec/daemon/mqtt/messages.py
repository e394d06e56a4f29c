"""The topics, and what is published on them."""

import msgspec

from firmware_bridge.event import Feedback

PROBE = b'{"edgerec": "doctor"}'  # what `doctor` sends to test a topic; the daemon ignores it


class Topics:
    def __init__(self, prefix: str = "edgerec") -> None:
        self.events = f"{prefix}/events"
        self.recommendations = f"{prefix}/recommendations"
        self.suggestions = f"{prefix}/suggestions"
        self.actions = f"{prefix}/actions"
        self.statistics = f"{prefix}/statistics"
        self.status = f"{prefix}/status"
        self.pause = f"{prefix}/pause"
        self.probe = f"{prefix}/probe"
        answers: tuple[Feedback, ...] = ("accept", "dismiss", "never", "restore")
        self.answers: dict[Feedback, str] = {answer: f"{prefix}/{answer}" for answer in answers}
        self.answers["pause"] = f"{self.pause}/set"
        self.retained = (self.recommendations, self.suggestions, self.statistics, self.pause, self.status)


class Publication(msgspec.Struct, gc=False, frozen=True):
    topic: str
    payload: str


class Recommendation(msgspec.Struct, gc=False, omit_defaults=True):
    id: str
    device: str
    state: str
    label: str
    probability: float
    confident: bool
    reason: str
    command: Publication | None = None  # what would perform it


class Recommendations(msgspec.Struct, gc=False):
    time: str
    expires: str
    after: str | None
    recommendations: list[Recommendation]


class Suggestion(msgspec.Struct, omit_defaults=True):
    """A slot's content. Home Assistant drops attributes named `entity_id` and `state`."""

    slot: int
    id: str
    label: str
    reason: str
    target: str
    action: str | None = None
    data: dict[str, str | float] | None = None
    command: Publication | None = None


class TakenAction(msgspec.Struct, gc=False):
    time: str
    device: str
    state: str
    label: str
    cause: str  # person, accepted or automation


class HitRates(msgspec.Struct):
    targets: int
    first: float | None = msgspec.field(name="hr@1")
    listed: float | None
    baseline: float | None = msgspec.field(name="baseline_hr@1")


class Statistics(msgspec.Struct):
    since: str
    model: str
    recording: bool
    paused: bool
    events: int
    actions: dict[str, int]
    hit_rate: HitRates
    dropped: dict[str, int]
    never: list[str]
    trouble: list[str]
