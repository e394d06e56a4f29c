"""The report's phrases."""

import unicodedata

from edgerec.home import wording
from edgerec.home.automations.rules import InferredRule
from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device, State
from edgerec.report.habit import Habit

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
BASELINES = {
    "pop": "The most used",
    "daypart": "The most used at that time of day",
    "markov": "What usually follows the last action",
    "markov-gap": "What usually follows it after such a pause",
}
_JOINERS = "\u200c\u200d"


def _visible(text: str) -> str:
    """Without control characters, some of which would reverse the sentence around a name."""
    return "".join(c for c in text if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


def name(device: Device) -> str:
    return _visible(wording.device_name(device.key, device.label))


def command(action: State) -> str:
    device = action.device
    return _visible(wording.action_label(action.action, device.label, device.momentary))


def happening(cue: State) -> str:
    return _visible(wording.happening(cue.action, cue.device.label))


def clock(seconds: float) -> str:
    minute = round(seconds / 60) % 1440
    return f"{minute // 60:02}:{minute % 60:02}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return counted(max(1, round(seconds)), "second")
    return (
        counted(round(seconds / 60), "minute")
        if seconds < DAY / 12
        else counted(round(seconds / 3600), "hour")
    )


def occasion(habit: Habit) -> str:
    """For example "after Front door opened, between 17:00 and 23:00"."""
    parts = [f"after {happening(habit.cue)}" if habit.cue else f"at about {clock(habit.usual)}"]
    if habit.cue and habit.span:
        parts.append(between(habit.span))
    if habit.days != "days":
        parts.append("on weekdays" if habit.days == "weekdays" else "at weekends")
    return ", ".join(parts)


def between(span: tuple[int, int]) -> str:
    return f"between {clock(span[0] * 60)} and {clock(span[1] * 60)}"


def tally(habit: Habit) -> str:
    if habit.cue or habit.span is None:
        return f"{habit.hits} of {habit.chances} times, usually within {duration(habit.usual)}"
    return f"{habit.hits} of {habit.chances} {habit.days}, {between(habit.span)}"


def timing(rule: InferredRule) -> str:
    if rule.trigger is None:
        return f"at {clock(rule.centre)}"
    return f"{'right' if rule.centre < 3 else duration(rule.centre)} after {happening(rule.trigger)}"
