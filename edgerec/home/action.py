"""An action: which device, which of its attributes, and what value."""

import re
from functools import lru_cache
from hashlib import blake2s
from typing import Literal, get_args

import msgspec

from firmware_bridge.domains import domain_of, facts_of
from firmware_bridge.event import Event, Feedback, Level

Attribute = Literal["state"] | Level
# A device and a state text. Ids, `--allow` patterns and a model file's vocabulary name actions this way.
ActionName = tuple[str, str]

_STORED_LEVEL = re.compile(r"(?:(temperature) (-?\d+(?:\.\d+)?)|(\w+) (\d+)%)")
_LEVELS: dict[str, Level] = {level: level for level in get_args(Level)}


class Action(msgspec.Struct, frozen=True, gc=False):
    """Something that a person can do, such as `Action("light.hall", "brightness", 40)`.

    The value of the attribute `state` is a text. That of a level is a number: degrees for a temperature, and
    percent for the others.
    """

    device: str
    attribute: Attribute
    value: str | float

    @property
    def level(self) -> Level | None:
        return None if self.attribute == "state" else self.attribute

    @property
    def state(self) -> str:
        """The text that lists publish, such as `on` or `brightness 40%`."""
        return state_text(self.level, self.value)

    @property
    def name(self) -> ActionName:
        return self.device, self.state

    @property
    def id(self) -> str:
        """The same in every list, and in every release."""
        return _id_of(self)

    def answered(self, feedback: Feedback, time: float, user: str | None = None) -> Event:
        """The event that records a resident's answer to this action. Without a user, it is for everybody."""
        value = self.value if isinstance(self.value, str) else f"{self.value:g}"
        return Event(
            time, self.device, value, user=user, arrival=time, property=self.level, feedback=feedback
        )


def state_text(level: Level | None, value: str | float) -> str:
    if level is None:
        return str(value)
    return f"{level} {value:g}" if level == "temperature" else f"{level} {value:g}%"


def stored_action(device: str, state: str) -> Action:
    """Reads the two stored formats that hold only a name: model file 1, and the answers in journal 2."""
    match = _STORED_LEVEL.fullmatch(state)
    level = _LEVELS.get(match[1] or match[3]) if match else None
    if match is None or level is None or facts_of(domain_of(device)).state_form == "value":
        return Action(device, "state", state)
    action = Action(device, level, float(match[2] or match[4]))
    return action if action.state == state else Action(device, "state", state)


@lru_cache(maxsize=2048)
def _id_of(action: Action) -> str:
    return blake2s(msgspec.json.encode(action.name), digest_size=6).hexdigest()
