"""Runs every check that the given options allow."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from edgerec.daemon.setup import HomeAssistantLogin
from edgerec.daemon.wall_clock import PLAUSIBLE
from edgerec.errors import JournalError
from edgerec.journal.store import Journal
from edgerec.operating.broker_checks import check_broker
from edgerec.operating.findings import SET_TIME_ZONE, Finding
from edgerec.operating.journal_checks import check_journal
from edgerec.recommend.trust import Trust
from edgerec.zones import find_zone
from firmware_bridge.broker import Broker
from firmware_bridge.event import HOME_ASSISTANT
from firmware_bridge.router import Router


def examine(
    broker: Broker | None,
    state_dir: Path | None,
    login: HomeAssistantLogin | None,
    bases: Mapping[str, Sequence[str]],
    mapping: Path | None,
    timezone: str | None,
    listen: float,
    trust: Trust,
) -> list[Finding]:
    zone, of_journal = find_zone(timezone), []
    if state_dir is not None:
        try:
            with Journal(state_dir) as journal:
                zone = journal.zone(timezone)
                of_journal = list(check_journal(journal, zone, trust))
        except JournalError as error:
            advice = (
                "Start `edgerec serve` with this --state-dir: it makes a journal, and replaces a damaged one."
            )
            of_journal = [
                Finding("fault" if any(state_dir.glob("*")) else "note", "journal", str(error), advice)
            ]
    findings: list[Finding] = []
    known = any(f.subject == "devices known" and HOME_ASSISTANT in f.text for f in of_journal)
    if broker is not None:
        router = Router(zone, bases=bases, mapping=mapping)
        findings += check_broker(broker, router, listen, follows_home_assistant=login is not None or known)
    if login is not None:
        finding, its_zone = _check_home_assistant(login)
        findings.append(finding)
        zone = find_zone(timezone or its_zone or zone.key)
    # The broker and the journal usually name the same devices.
    return list(dict.fromkeys([*findings, *_check_time(zone), *of_journal]))


def _check_time(zone: ZoneInfo) -> Iterator[Finding]:
    if time.time() < PLAUSIBLE:
        yield Finding("fault", "clock", "the system's clock is not set", "Give the hub a time server.")
    text = f"{zone.key}, where it is {datetime.now(zone):%A %H:%M}"
    if zone.key.rpartition("/")[2] in ("UTC", "GMT", "Universal"):
        yield Finding("note", "time zone", text, SET_TIME_ZONE)
    else:
        yield Finding("ok", "time zone", text)


def _check_home_assistant(login: HomeAssistantLogin) -> tuple[Finding, str | None]:
    """And its time zone."""
    from firmware_bridge.homeassistant.websocket import HomeAssistant

    entities: set[str] = set()
    with HomeAssistant(login.url, login.token, since=time.time(), ca_file=login.ca_file) as source:
        deadline = time.monotonic() + 20
        while not (source.ready or source.trouble) and time.monotonic() < deadline:
            time.sleep(0.05)
            entities.update(event.device for event in source.take())
        entities.update(event.device for event in source.take())
        if source.ready:
            return Finding(
                "ok", "Home Assistant", f"signed in; {len(entities)} entities are of use"
            ), source.time_zone
        advice = "Check --home-assistant, and make a new long-lived access token."
        return Finding("fault", "Home Assistant", source.trouble or "it does not answer", advice), None
