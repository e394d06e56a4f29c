"""MQTT topic filters: which topics they match, and the fewest that match the same."""

import re
from collections.abc import Iterable

from firmware_bridge.errors import BridgeError

MAX_TOPIC = 512
_FORBIDDEN = re.compile("[+#\x00-\x1f\x7f\ud800-\udfff]")


def is_topic(topic: str) -> bool:
    """Whether a message could be published to it."""
    return 0 < len(topic) <= MAX_TOPIC and not topic.startswith("$") and not _FORBIDDEN.search(topic)


def check_base(dialect: str, base: str, *, wildcards: bool) -> str:
    trimmed = base.strip().rstrip("/")
    plain = "/".join("any" if level == "+" and wildcards else level for level in trimmed.split("/"))
    if not is_topic(plain):
        allowed = "only a whole level may be +" if wildcards else "it takes no + or #"
        raise BridgeError(f"{base[:80]!r} cannot be the base topic of {dialect}: {allowed}")
    return trimmed


def covers(wide: str, narrow: str) -> bool:
    """Whether the filter `wide` matches the topic, or everything that the filter, `narrow` does."""
    outer, inner = wide.split("/"), narrow.split("/")
    if outer[-1] == "#":
        outer.pop()
        inner = inner[: len(outer)]
    return len(outer) == len(inner) and all(
        level == other or (level == "+" and other != "#") for level, other in zip(outer, inner, strict=True)
    )


def fewest(filters: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(filters))
    return [one for one in unique if not any(covers(other, one) for other in unique if other != one)]


def any_of(bases: Iterable[str]) -> str:
    """A regular expression for these base topics."""
    return "|".join(re.escape(base).replace(r"\+", "[^/]+") for base in bases)
