"""Decides which of one person's reminders go to their phones, and when each is cleared. It does no I/O."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple, Self

# A reminder that leaves the list without being done, say while a device reconnects, is not sent again
# for this many seconds. It is less than the 45 minutes after which a device counts as left on.
HELD_BACK = 30 * 60
RETRY_AFTER = 5 * 60  # seconds, when no phone could be reached


class Limits(NamedTuple):
    """What the owner has set for everybody."""

    daily: int
    quiet_from: time
    quiet_until: time  # the same as `quiet_from` means no quiet hours

    def is_quiet(self, now: time) -> bool:
        if self.quiet_from <= self.quiet_until:
            return self.quiet_from <= now < self.quiet_until
        return now >= self.quiet_from or now < self.quiet_until


@dataclass
class Notification:
    """A reminder that is on the person's phones."""

    id: str  # the reminder's
    device: str
    state: str
    label: str
    reason: str
    shown: str
    token: str | None  # names its button. None if it has none, or that has been used


@dataclass
class Ledger:
    """One person's notifications. All of it is stored, so a restart repeats nothing."""

    standing: dict[str, Notification] = field(default_factory=dict)
    held_until: dict[str, float] = field(default_factory=dict)
    day: str = ""
    sent_that_day: int = 0

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        standing = {key: Notification(**fields) for key, fields in stored["standing"].items()}
        return cls(**{**stored, "standing": standing})

    def to_stored(self) -> dict[str, Any]:
        return asdict(self)

    def end(
        self, listed: Iterable[str], now: datetime, state_of: Callable[[str], str | None]
    ) -> list[Notification]:
        """Drops and returns those whose ids are no longer listed. `state_of` gives a device's state."""
        kept = set(listed)
        ended = [
            one
            for one in self.standing.values()
            # A device that is offline, as during a restart, has not been seen to.
            if one.id not in kept and state_of(one.device) not in ("unavailable", "unknown")
        ]
        self.held_until = {key: until for key, until in self.held_until.items() if until > now.timestamp()}
        for one in ended:
            del self.standing[one.id]
            if state_of(one.device) != one.state:
                self.held_until[one.id] = now.timestamp() + HELD_BACK
        return ended

    def begin(
        self, reminders: Sequence[Mapping[str, Any]], now: datetime, limits: Limits, may_operate: bool
    ) -> list[Notification]:
        """Enters and returns those to send. `now` is in the home's time zone."""
        if self.day != now.date().isoformat():
            self.day, self.sent_that_day = now.date().isoformat(), 0
        begun = []
        for reminder in () if limits.is_quiet(now.time()) else reminders:
            key = reminder["id"]
            is_new = key not in self.standing and self.held_until.get(key, 0) <= now.timestamp()
            if is_new and self.sent_that_day < limits.daily:
                token = secrets.token_hex(16) if may_operate and _is_free(reminder) else None
                texts = (reminder[name] for name in ("device", "state", "label", "reason", "shown"))
                self.standing[key] = Notification(key, *texts, token)
                self.sent_that_day += 1
                begun.append(self.standing[key])
        return begun

    def take_back(self, notification: Notification, now: datetime) -> None:
        """It reached no phone, so it does not count, and is tried again later."""
        self.held_until[notification.id] = now.timestamp() + RETRY_AFTER
        del self.standing[notification.id]
        self.sent_that_day -= 1

    def use_button(self, token: str) -> Notification | None:
        """The standing notification with this button. Each is returned once."""
        found = next((one for one in self.standing.values() if one.token == token), None)
        if found:
            found.token = None
        return found


def _is_free(reminder: Mapping[str, Any]) -> bool:
    has_route = reminder["operable"] or reminder["in_home_assistant"]
    return bool(reminder["button"] and not reminder["confirm"] and has_route)
