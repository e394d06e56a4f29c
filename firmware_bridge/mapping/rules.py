"""The mapping file: its format, and its errors."""

import re
import tomllib
from pathlib import Path

import msgspec

from firmware_bridge.errors import BridgeError
from firmware_bridge.event import Kind, Level
from firmware_bridge.filters import is_topic

MAX_FILE_BYTES = 2**18
MAX_RULES = 500
PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


class MappingRule(msgspec.Struct, forbid_unknown_fields=True):
    """One `[[device]]` table of a mapping file."""

    name: str
    state_topic: str
    command_topic: str | None = None  # where requests are seen
    send_topic: str | None = None  # where one would be sent, if that is elsewhere
    availability_topic: str | None = None
    kind: Kind = "control"
    category: str | None = None
    label: str | None = None
    area: str | None = None
    key: str | None = None  # of the value in a JSON payload, with dots for nesting
    states: dict[str, str] = {}
    commands: dict[str, str] = {}
    level: Level | None = None
    range: tuple[float, float] = (0, 100)

    def __post_init__(self) -> None:
        known = PLACEHOLDER.findall(self.state_topic)
        for field in (
            "name",
            "label",
            "area",
            "state_topic",
            "command_topic",
            "send_topic",
            "availability_topic",
        ):
            text = getattr(self, field)
            if text is None:
                continue
            names = PLACEHOLDER.findall(text)
            if unknown := set(names) - set(known):
                raise ValueError(f"{field} uses {{{min(unknown)}}}, which state_topic lacks")
            if field.endswith("_topic"):
                _check_topic(field, text, names)
        if self.command_topic and set(PLACEHOLDER.findall(self.command_topic)) != set(known):
            raise ValueError("command_topic needs every placeholder of state_topic")
        if not self.name.strip():
            raise ValueError("name is empty")
        if not 1e-3 < abs(self.range[1] - self.range[0]) < 1e9:
            raise ValueError("range needs two different numbers")
        if self.kind != "control" and (self.level or self.command_topic or self.send_topic):
            raise ValueError("only a control has a level or commands")
        texts = (self.category or "", *self.states.values(), *self.commands, *self.commands.values())
        if any(len(text) > 255 for text in texts):
            raise ValueError("a category, state or command is longer than 255 characters")


class _File(msgspec.Struct, forbid_unknown_fields=True):
    device: list[MappingRule]


def _check_topic(field: str, topic: str, names: list[str]) -> None:
    if not is_topic(topic):
        raise ValueError(f"{field} is not a topic; write a {{placeholder}} in place of + or #")
    if all(PLACEHOLDER.search(level) for level in topic.split("/")):
        raise ValueError(f"{field} needs a fixed level, or it would match every product's topics")
    if len(set(names)) < len(names) or any(len(PLACEHOLDER.findall(one)) > 1 for one in topic.split("/")):
        raise ValueError(f"{field} may have one placeholder a level, and each only once")


def load_rules(path: Path) -> list[MappingRule]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES} bytes")
        rules = msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), _File).device
    except OSError as error:
        raise BridgeError(f"cannot read the mapping {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BridgeError(f"the mapping {path} is not UTF-8 text") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise BridgeError(f"the mapping {path} cannot be used: {error}") from None
    if len(rules) > MAX_RULES:
        raise BridgeError(f"the mapping {path} is over the limit of {MAX_RULES} rules; use placeholders")
    return rules
