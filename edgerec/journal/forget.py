"""Removes events from the journal, so that no trace of them stays in its file."""

import math
import sqlite3
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

import msgspec
from msgspec.structs import replace

from edgerec.errors import JournalError
from edgerec.home.choices import hashed
from edgerec.journal.rows import insert
from edgerec.journal.schema import SNAPSHOT
from edgerec.journal.store import SETTINGS, Journal
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT, Choice, Event

FOLLOWED_UNTIL = "followed until"  # a setting
_LAST_FORGOTTEN = "last forgotten"  # a setting, by which a daemon drops the reports that it still holds

# Answers and choices that stand are settings, not history. So is the last record of a device under each of
# its identities and classes, from which its renames and its trust level follow.
_STANDING = ", ".join(f"'{kind}'" for kind in ("never", "restore", "pause", "resume", *get_args(Choice)))
_OF_RECORD = ", ".join(
    f"json_extract(CAST(about AS TEXT), '$.{field}')" for field in ("identity", "category", "trackers")
)
_HISTORY = f"""coalesce(feedback, '') NOT IN ({_STANDING})
    AND seq NOT IN (SELECT max(seq) FROM events WHERE about IS NOT NULL GROUP BY device, {_OF_RECORD})"""
_IN_MEMORY = 60.0  # seconds for which a daemon may hold a report, with a margin
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Selection:
    """Events must meet all that is given."""

    devices: Collection[str] | None = None
    users: Collection[str] = ()
    trackers: Collection[str] = ()  # the devices that tell where those users are
    since: float = -math.inf
    until: float = math.inf


def forget(journal: Journal, selection: Selection, lasting: Sequence[Event]) -> int:
    """Returns how many events were removed. If any were, the `lasting` events are stored in their place."""
    conditions = ["time >= ? AND time < ?"]
    values: list[object] = [selection.since, selection.until]
    whole_devices = selection == Selection(selection.devices)
    if not whole_devices:
        conditions.append(_HISTORY)
    if selection.devices is not None:
        conditions.append(f"device {_AMONG}")
        values.append(_json(selection.devices))
    if selection.users:
        # Their own events, what those set off, and where they were.
        theirs = f"SELECT context_id FROM events WHERE user {_AMONG} AND context_id IS NOT NULL"
        conditions.append(
            f"(user {_AMONG} OR context_id IN ({theirs}) OR parent_id IN ({theirs}) OR device {_AMONG})"
        )
        values += [*[_json(selection.users)] * 3, _json(selection.trackers)]
    journal.store(FOLLOWED_UNTIL, str(_followed_until(journal)))
    with journal.revising() as db:
        removed = db.execute(f"DELETE FROM events WHERE {' AND '.join(conditions)}", values).rowcount
        if selection.users and selection == Selection(users=selection.users, trackers=selection.trackers):
            # Their answers and records go too.
            theirs = f"DELETE FROM events WHERE user {_AMONG} OR device {_AMONG}"
            removed += db.execute(theirs, values[-2:]).rowcount
        if whole_devices and selection.devices:
            _leave_records(db, selection.devices)
        if removed:
            _store_lasting(db, lasting)
            journal.store(_LAST_FORGOTTEN, _summary(selection))
    if removed:
        (journal.path.parent / SNAPSHOT).unlink(missing_ok=True)
    # Also if nothing was removed: that is how an attempt that failed here is finished.
    journal.query("VACUUM")
    if journal.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise JournalError(
            f"the events are removed, but {journal.path}-wal is in use and may hold traces; repeat this"
        )
    return removed


def last_forgotten(journal: Journal) -> str | None:
    """Differs after each `forget`. `without_forgotten` reads it."""
    return journal.setting(_LAST_FORGOTTEN)


def without_forgotten(events: Iterable[Event], forgotten: str) -> list[Event]:
    """Less those that the last `forget` would have erased, had they been stored by then."""
    until, names = msgspec.json.decode(forgotten, type=tuple[float, set[str] | None])
    return [
        e
        for e in events
        if (e.arrival or e.time) >= until or (names is not None and hashed(e.device) not in names)
    ]


def _summary(selection: Selection) -> str:
    names = selection.trackers if selection.users else selection.devices
    now = time.time()
    if selection.since > now or selection.until < now - _IN_MEMORY:
        names = ()
    return msgspec.json.encode((now, None if names is None else [hashed(name) for name in names])).decode()


def store_links(journal: Journal, links: Sequence[Event]) -> None:
    """Keep which names are one device, for a rebuild that no longer reads the events that showed it."""
    stored = set(journal.query(f"SELECT device, state FROM events WHERE {SETTINGS} AND feedback = 'link'"))
    if new := [link for link in links if (link.device, link.state) not in stored]:
        journal.append(new, {})


def _followed_until(journal: Journal) -> float:
    """Home Assistant still has what is forgotten here, and must not be asked for it again."""
    ((last,),) = journal.query("SELECT max(time) FROM events WHERE route = ?", HOME_ASSISTANT)
    return max(last or 0.0, float(journal.setting(FOLLOWED_UNTIL) or 0))


def expire(journal: Journal, before: float, lasting: Sequence[Event]) -> int:
    """As `forget`, for all that is older. Deleted rows are overwritten, but the file is not rewritten."""
    with journal.revising() as db:
        removed = db.execute(f"DELETE FROM events WHERE time < ? AND {_HISTORY}", (before,)).rowcount
        if removed:
            _store_lasting(db, lasting)
        return removed


def _store_lasting(db: sqlite3.Connection, lasting: Sequence[Event]) -> None:
    """A floor goes first, so that it holds for every event. A link goes last, since it uses today's names."""
    ((first, last),) = db.execute("SELECT min(time), max(time) FROM events")
    stored = set(db.execute("SELECT device, state FROM events WHERE feedback IN ('floor', 'link')"))
    times = {"floor": max((first or 0.0) - 0.001, 0.0), "link": last or 0.0}
    new = (event for event in lasting if (event.device, event.state) not in stored)
    insert(db, [replace(event, time=times[str(event.feedback)]) for event in new])


def _leave_records(db: sqlite3.Connection, devices: Collection[str]) -> None:
    """Takes the devices' names out of other devices' records."""
    db.execute(f"DELETE FROM events WHERE feedback = 'link' AND state {_AMONG}", (_json(devices),))
    for seq, text in db.execute("SELECT seq, about FROM events WHERE about IS NOT NULL").fetchall():
        about = left = msgspec.json.decode(text, type=DeviceRecord)
        for field in ("members", "wraps", "trackers"):
            left = replace(
                left, **{field: tuple(name for name in getattr(about, field) if name not in devices)}
            )
        if left != about:
            db.execute("UPDATE events SET about = ? WHERE seq = ?", (left, seq))


def _json(names: Collection[str]) -> str:
    return msgspec.json.encode(list(names)).decode()
