"""Checks of the state folder, and of what its events come to."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from zoneinfo import ZoneInfo

from edgerec.evaluation.action_log import ActionLog
from edgerec.home.change import ACTIONS
from edgerec.home.clock import DAY, LocalClock
from edgerec.journal.store import Journal
from edgerec.operating.devices import DeviceRow, device_rows
from edgerec.operating.findings import SET_TIME_ZONE, Finding, count_devices, name_devices
from edgerec.recommend.trust import Trust
from firmware_bridge.codes import CODE_REASON

_DAYS = 14
_LITTLE_ROOM = 100 << 20
_WHY = {
    "unchanged": "the same state again",
    "retained": "replayed by the broker",
    "unavailable": "the device was offline",
    "restored": "a scene's or button's old time, after a restart",
    "a command": "only a device's answer counts",
    "a description": "a device's name and class",
    "an automation's run": "only what it switches counts",
    "duplicate": "delivered twice",
    "malformed": "the daemon's log has the causes",
    CODE_REASON: "`edgerec device set --not-a-code` exempts an entity",
    "too fast": "a device chatters",
    "not recorded": "the disk was full for long",
}


def check_journal(journal: Journal, zone: ZoneInfo, trust: Trust) -> Iterator[Finding]:
    path, folder = journal.path, journal.path.parent
    if not journal.is_sound():
        advice = (
            f"Stop the daemon, delete {folder / 'home.snapshot'}, and start it: it then saves what it can."
        )
        yield Finding("fault", "journal", f"{path} is damaged", advice)
        return
    log = ActionLog(journal.events(), zone)
    size = sum(file.stat().st_size for file in folder.glob(f"{path.name}*"))
    yield Finding("ok", "journal", f"{log.event_count} events in {size / 2**20:.1f} MiB")
    if (free := shutil.disk_usage(folder).free) < _LITTLE_ROOM:
        yield Finding(
            "fault", "disk", f"{free >> 20} MiB are free", "Make room, or start the daemon with --keep-days."
        )
    if path.stat().st_mode & 0o077:
        yield Finding("fault", "privacy", f"other users can read {path}", f"Run `chmod 600 {path}*`.")
    for aside in folder.glob("journal.damaged-*.sqlite"):
        yield Finding(
            "note", "journal", f"{aside.name} was set aside", "Check the SD card: a journal was damaged."
        )

    devices = log.home.devices
    if found := count_devices(devices.distinct()):
        yield Finding("ok", "devices known", found)
        yield from name_devices(devices.distinct())
    yield from _actions(log, LocalClock(zone))
    yield from _levels(device_rows(log.home, trust))
    for reason, count in (journal.skipped() + log.home.ignored).most_common():
        yield Finding(
            "ok", "ignored", f"{reason}: {count}" + (f" ({_WHY[reason]})" if reason in _WHY else "")
        )


def _levels(rows: list[DeviceRow]) -> Iterator[Finding]:
    """The devices that are not free, by level and reason."""
    for level, subject in (("guarded", "guarded"), ("confirm", "to confirm")):
        by_reason: dict[str | None, list[str]] = {}
        for row in rows:
            if row.level == level:
                by_reason.setdefault(row.why, []).append(row.device)
        for why, devices in by_reason.items():
            yield Finding("ok", subject, f"{', '.join(devices)}: {why}")


def _actions(log: ActionLog, clock: LocalClock) -> Iterator[Finding]:
    if not log.people:
        advice = "Use the home as usual, or give it the past with `edgerec import`."
        yield Finding("note", "actions a day", "nobody has acted yet", advice)
        return
    end = log.last_time
    days = min(max((end - log.controls[0].time) / DAY, 1), _DAYS)
    counts = Counter(change.role for change in log.controls if change.time >= end - days * DAY)
    rates = ", ".join(f"{role} {counts[role] / days:.1f}" for role in ACTIONS)
    span = f"{days:.0f} days" if round(days) > 1 else "day"
    yield Finding("ok", "actions a day", f"{rates}, over the last {span} of the journal")
    if time.time() - end > 2 * DAY:
        text = f"the last event is from {clock.iso(end)[:10]}"
        yield Finding("note", "journal", text, "Check that `edgerec serve` runs and hears the devices.")
    at_night = sum(60 <= clock.weekday_and_minute(change.time)[1] < 300 for change in log.people)
    if len(log.people) >= 100 and at_night > 0.2 * len(log.people):
        text = f"{at_night / len(log.people):.0%} of people's actions fall between 01:00 and 05:00"
        yield Finding("note", "time zone", text, SET_TIME_ZONE)
