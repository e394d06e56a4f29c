"""The reminders that a list offers."""

from hashlib import blake2s

from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.home.home import Home
from edgerec.home.patterns.overdue import Overdue
from edgerec.home.viewer import Viewer
from edgerec.home.wording import device_name, happening
from edgerec.recommend.lists import Reminder
from edgerec.recommend.offers import offer
from edgerec.recommend.routines import is_in_area, placed
from edgerec.recommend.trust import Trust

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def reminders_for(home: Home, now: float, trust: Trust, viewer: Viewer) -> list[Reminder]:
    """One for each device that is overdue, the oldest first."""
    overdue = home.patterns.overdue(now)
    if not overdue or home.answers.paused:
        return []
    automated, viewer = home.automations.imminent(now), placed(home, viewer)
    reminders: dict[str, Reminder] = {}
    for one in sorted(overdue, key=lambda one: one.since):
        state, action = one.state, one.state.action
        if action.device in reminders or state in automated or not state.device.allows(state.name):
            continue
        if reminder := _reminder(home, one, now, trust, viewer):
            reminders[action.device] = reminder
    return list(reminders.values())


def reminder_id(action: Action) -> str:
    """The same whenever this action is overdue, so that Never holds for every reason."""
    return blake2s(action.id.encode(), digest_size=6, person=b"reminder").hexdigest()


def _reminder(home: Home, overdue: Overdue, now: float, trust: Trust, viewer: Viewer) -> Reminder | None:
    state, action, device = overdue.state, overdue.state.action, overdue.state.device
    entry_id, guarded = reminder_id(action), trust.judge(home, action).level == "guarded"
    # Whoever has dismissed a device that was left on does not want to hear later that it still is.
    began = overdue.time if overdue.why == "too long" else overdue.since
    if home.answers.entry_dismissed_at(entry_id, viewer.person) >= began:
        return None
    if not trust.may_mention(home, action, viewer.person) or (guarded and not state.resting):
        return None
    concerns_all = guarded or action.state == "locked" or device.area is None
    if viewer.area is not None and not (concerns_all or is_in_area(state, viewer.area)):
        return None
    label, free, _, command = offer(home, action, now, trust, viewer.person)
    if guarded:
        label = (
            f"{device_name(device.key, device.label)} was left {device.state.name if device.state else 'on'}"
        )
    reason = _reason(home, overdue, now)
    return Reminder(entry_id, action.device, action.state, label, reason, not guarded, not free, command)


def _reason(home: Home, overdue: Overdue, now: float) -> str:
    weekday, minute = home.clock.weekday_and_minute(overdue.time)
    clock = f"{minute // 60:02}:{minute % 60:02}"
    if overdue.cue is not None:
        return f"{happening(overdue.cue.action, overdue.cue.device.label)}, and this usually goes with it"
    if overdue.why == "time of day":
        return f"Usually done by {clock}"
    since = f"{_WEEKDAYS[weekday]} {clock}" if now - overdue.time > DAY / 2 else clock
    if overdue.why == "everybody out":
        return f"Everybody has been out since {since}"
    return f"Unchanged since {since}, which is far longer than usual"
