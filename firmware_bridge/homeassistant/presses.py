"""Finds what people did among the events of Home Assistant's bus that belong to no entity."""

import math
import re
from functools import lru_cache

from firmware_bridge.homeassistant.entities import entity_ids, text
from firmware_bridge.homeassistant.records import Context, EventData

RUN = "automation_triggered"
# The commonest events of remotes, tags and notifications, for a source that must ask for each type by name.
PRESS_TYPES = (
    "zha_event",
    "deconz_event",
    "hue_event",
    "zwave_js_value_notification",
    "lutron_caseta_button_event",
    "shelly.click",
    "tag_scanned",
    "mobile_app_notification_action",
)
# These announce a call that a person is making, which may then come with no user.
ASSISTANT_TYPES = ("homekit_state_change", "google_assistant_command", "alexa_smart_home")

_PRESS_WORD = re.compile(r"(?:^|[._])(button|click|press|pressed|keypress|keypad|action_fired)(?:$|[._])")
# Sensors report through the same event types as remotes do.
_NO_PRESS = re.compile(r"attribute|check_?in|timed_off|motion|occupan|presence|vibrat|tilt|drop|alarm|batter")
_EVENT_SOURCE = re.compile(r"event '([\w.]{1,64})'")
_OTHER_SOURCE = re.compile(r"tag scanned|mqtt topic .+/(action|click)")
_AT_ONCE = 1.0  # seconds within which a run or a call follows the event that it is for


@lru_cache(maxsize=1024)
def may_show_person(kind: str) -> bool:
    """Whether `Presses.find` has any use for the data of an event of this type."""
    return kind == RUN or kind in ASSISTANT_TYPES or _is_press_type(kind)


def _is_press_type(kind: str) -> bool:
    return kind in PRESS_TYPES or _PRESS_WORD.search(kind) is not None


class Presses:
    """Tells which bus events are a person's press, and which calls an assistant makes for a person."""

    def __init__(self) -> None:
        self._heard = -math.inf  # when the last event of a remote's type came, press or not
        self._signed: dict[str | None, Context] = {}  # the last other events with a user, by context id
        self._announced: tuple[tuple[str, ...], float] = (), -math.inf

    def find(self, kind: str, data: EventData, time: float, context: Context) -> tuple[str, Context] | None:
        """The type and context of the press that this event is, or that it shows to have happened."""
        if kind == RUN:
            return self._behind_run(text(data.source) or "", time, context)
        if kind in ASSISTANT_TYPES:
            self._announced = entity_ids(data.entity_id), time
        elif _is_press_type(kind):
            self._heard = time
            return None if _NO_PRESS.search(text(data.command) or "") else (kind, context)
        return None

    def note_signed(self, context: Context) -> None:
        """A user has fired an event. It was a press if an automation starts from it."""
        self._signed[context.id] = context
        if len(self._signed) > 16:
            del self._signed[next(iter(self._signed))]

    def is_announced(self, entity: str, time: float) -> bool:
        entities, then = self._announced
        return entity in entities and time - then < _AT_ONCE

    def _behind_run(self, source: str, time: float, run: Context) -> tuple[str, Context] | None:
        """A run names its trigger, so it shows a press that the source does not hold itself."""
        named = _EVENT_SOURCE.fullmatch(source)
        if run.parent_id and (signed := self._signed.pop(run.parent_id, None)):
            return named[1] if named else "user_event", signed
        if named and _is_press_type(named[1]) and time - self._heard >= _AT_ONCE:
            return named[1], Context(run.parent_id)
        if _OTHER_SOURCE.fullmatch(source) and time - self._heard >= _AT_ONCE:
            return "device_trigger", Context(run.parent_id)
        return None
