"""What a name tells about a device, and how it is shown."""

import re

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+")
_HARMLESS = re.compile(
    r"\b(lights?|lamps?|licht|lampe|led|radiator|thermostat\w*|blinds?|curtains?|shades?)\b"
)
_WAYS = {
    "valve": r"[vw]alves?|\w*ventil|irrigation|sprinklers?|watering|water timer|gas lock",
    "garage": r"garage\w*",
    "gate": "gates?|tor",
}
_GUARDED = {
    "cover": {**_WAYS, "door": "door"},
    "switch": {
        **_WAYS,
        "siren": r"sirene?|alarm\w*",
        "door": r"door (strike|buzzer|release|relay)|opener|(?<!child )(un|door)?lock",
        "oven": r"ovens?|stove|hob|cooker|cooktop|burner|herd|\w*ofen",
    },
}
GUARDED = frozenset(_GUARDED["switch"])


def spaced(text: str) -> str:
    return _WORD_START.sub(" ", text[:512]).strip().lower()


def guarded(category: str, *texts: str) -> str:
    """A relay or cover whose name or model shows it to be a valve, a siren, an oven or a way in."""
    for words in map(spaced, texts if category in _GUARDED else ()):
        for found, pattern in _GUARDED[category].items():
            if re.search(rf"\b({pattern})\b", words) and not _HARMLESS.search(words):
                return found
    return category


def label(*names: str) -> str:
    text = " ".join(" ".join(names).replace("_", " ").replace("/", " ").split())
    return (text[:1].upper() + text[1:])[:255]
