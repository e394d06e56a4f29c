"""What a name tells about a device, and how it is shown."""

import re
from collections.abc import Iterable, Mapping, Sequence

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+")
# Words that show a device to be only near something risky, as in "garage floodlight" or "cooker hood".
_HARMLESS = re.compile(
    r"\b(\w*(lights?|lighting|lamps?|licht|lampen?|leuchten?|beleuchtung)|led|luz|luce|lumi[eè]re"
    r"|spots?|radiator|thermostat\w*|hood|\w*haube|extractor|fan|\w*l[uü]e?fter|clock|camera)\b"
)
_JOINING = re.compile(r"\b(and|und|et|y|e)\b")  # "garage door and light" is both
_COVERINGS = {
    "blind": r"blinds?|jalousien?|rollos?|raffstores?",
    "shade": r"shades?",
    "curtain": r"curtains?|vorhang|gardinen?",
    "shutter": r"shutters?|roll+[aä]e?den",
}
# Each class has words for the machine itself, and words that may only be the place where a device hangs.
_MACHINES = {
    "valve": r"[vw]alves?|\w*ventil|vanne|v[aá]lvula|valvola"
    r"|irrigation|sprinklers?|watering|water timer|gas lock",
    "garage": r"garage (door|gate)|garagentor|garagedeur|porte (de )?garage",
    "gate": r"gate (motor|relay)|\w*torantrieb",
    "siren": r"sir[eè]n[ea]?",
    "door": r"door (strike|buzzer|release|relay)|opener|\w*[oö]e?ffner|(?<!child )(un|door)?lock",
    "oven": r"ovens?|stove|hob|cooker|cooktop|burner"
    r"|herd\w*|kochfeld|\w*ofen|horno|forno|sauna (heater|stove)",
}
_PLACES = {
    "garage": r"garage\w*|garaje|garagem",
    "gate": r"gates?|(hof|garten|einfahrts?|schiebe|roll)?tor|portail|port[oó]n|cancello|poort",
    "siren": r"alarm\w*",
    "oven": r"sauna\w*",
}
_DOOR = {"door": r"doors?|\w*t[uü]e?re?|porte|puerta|porta|deur"}


def spaced(text: str) -> str:
    """The words of a name, in lower case, without digits and punctuation."""
    return _WORD_START.sub(" ", text[:512]).strip().lower()


def guarded(category: str, *texts: str) -> str:
    """The narrower class that the names and model of a relay (`switch`) or a `cover` show, else `category`.

    Only a cover can come out as harmless: as a blind, shade, curtain or shutter, if nothing says otherwise.
    """
    if category == "switch":
        return risky_machine(*texts) or _first(_PLACES, _not_harmless(texts)) or category
    if category != "cover":
        return category
    words = list(map(spaced, texts))
    covering, way_in = _first(_COVERINGS, words), cover_as_way_in(*texts)
    if way_in and (covering is None or (covering == "shutter" and way_in != "door")):
        return way_in  # a garage's door is often a roller shutter
    return category if way_in or covering is None else covering


def risky_machine(*texts: str) -> str | None:
    """The class of a machine that one of these names is the name of, whatever the device is shown as."""
    return _first(_MACHINES, _not_harmless(texts))


def cover_as_way_in(*texts: str) -> str | None:
    """The class of valve, garage, gate or door that a cover's names mention. `door` is the last choice."""
    words = list(map(spaced, texts))
    ways = {"valve": _MACHINES["valve"], "garage": _PLACES["garage"], "gate": _PLACES["gate"]}
    return _first(ways, words) or _first(_DOOR, words)


def heats_no_room(*texts: str) -> bool:
    """Whether a thermostat's names say that it is an oven's or a sauna's."""
    return _first({"oven": f"{_MACHINES['oven']}|{_PLACES['oven']}"}, list(map(spaced, texts))) is not None


def _not_harmless(texts: Iterable[str]) -> list[str]:
    return [words for words in map(spaced, texts) if not _HARMLESS.search(words) or _JOINING.search(words)]


def _first(patterns: Mapping[str, str], texts: Sequence[str]) -> str | None:
    return next(
        (name for name, words in patterns.items() for text in texts if re.search(rf"\b({words})\b", text)),
        None,
    )


def label(*names: str) -> str:
    """Parts of a topic as one name to show."""
    text = " ".join(" ".join(names).replace("_", " ").replace("/", " ").split())
    return (text[:1].upper() + text[1:])[:255]
