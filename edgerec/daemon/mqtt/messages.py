"""The topics, and what is published on them."""

import re
from urllib.parse import quote

import msgspec

from edgerec.home.viewer import Viewer
from edgerec.recommend.commands import Publication
from firmware_bridge.event import Details, Feedback

_NOT_IN_A_LEVEL = re.compile("[%/+#\x00-\x1f\x7f-\x9f]")
PROBE = b'{"edgerec": "doctor"}'  # what `doctor` sends to test a topic; the daemon ignores it


class Topics:
    """The daemon's own topics, below one prefix."""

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
        self.viewers = f"{self.recommendations}/+/+"
        self.naming_devices = (self.recommendations, self.viewers, self.suggestions, self.statistics)

    def of_viewer(self, viewer: Viewer) -> str:
        """The topic of a person's or a room's list. The name is one level, whatever it holds."""
        kind, name = ("person", viewer.person) if viewer.person else ("area", viewer.area)
        level = _NOT_IN_A_LEVEL.sub(lambda found: quote(found[0], safe=""), name or "")
        return f"{self.recommendations}/{kind}/{level}"


class Suggestion(msgspec.Struct, omit_defaults=True):
    """A slot's content. Home Assistant drops attributes named `entity_id` and `state`."""

    slot: int
    id: str
    label: str
    reason: str
    target: str
    action: str | None = None
    data: Details | None = None
    command: Publication | None = None
