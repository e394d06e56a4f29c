"""Numbers, times and days in words."""

from collections.abc import Sequence
from datetime import date

from edgerec.report.habit import WEEKEND, WORKDAYS

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SIMPLE_RULES = {
    "pop": "The most used",
    "daypart": "The most used at that time of day",
    "markov": "What usually follows the last action",
    "markov-gap": "What usually follows it after such a pause",
}


def clock(seconds: float) -> str:
    minute = round(seconds / 60) % 1440
    return f"{minute // 60:02}:{minute % 60:02}"


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or counted(count, "time")


def duration(seconds: float) -> str:
    """Exact for the waits that automations get, such as "2 minutes 30 seconds"."""
    whole = max(1, round(seconds))
    if whole % 3600 == 0:
        return counted(whole // 3600, "hour")
    if whole < 120 and whole != 60:
        return counted(whole, "second")
    minutes, rest = divmod(whole, 60)
    return counted(minutes, "minute") + (f" {counted(rest, 'second')}" if rest else "")


def roughly(seconds: float) -> str:
    return duration(seconds if seconds < 60 else round(seconds / 60) * 60)


def listed(parts: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {joiner} {parts[-1]}" if len(parts) > 1 else parts[0]


def on_days(days: tuple[int, ...], *, nights: bool = False) -> str:
    """For example "on weekdays", "on Mondays and Thursdays" or "on Sunday to Thursday nights"."""
    if not nights and days in (WORKDAYS, WEEKEND):
        return "on weekdays" if days == WORKDAYS else "at weekends"
    firsts = [one for one in days if (one - 1) % 7 not in days]
    ordered = sorted(days, key=lambda one: (one - firsts[0]) % 7 if len(firsts) == 1 else one)
    names = [WEEKDAYS[one] for one in ordered]
    if len(firsts) == 1 and len(days) > 2:
        return f"on {names[0]} to {names[-1]} nights" if nights else f"from {names[0]} to {names[-1]}"
    return f"on {listed(names)} nights" if nights else f"on {listed([name + 's' for name in names])}"
