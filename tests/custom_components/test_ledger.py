"""The rules of phone reminders. The integration's package needs Home Assistant, but this module does not."""

import importlib.util
import json
import random
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import pytest

from tests.support.helpers import ROOT

_spec = importlib.util.spec_from_file_location("ledger", ROOT / "custom_components/edgerec/ledger.py")
ledger = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(ledger)

LIMITS = ledger.Limits(3, time(23), time(7))
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def reminder(name, **fields):
    texts = {"id": name, "device": name, "state": "off", "label": name, "reason": "", "shown": "s"}
    return texts | {"button": True, "confirm": False, "operable": True, "in_home_assistant": True} | fields


@pytest.mark.parametrize(
    ("start", "end", "quiet"), [(23, 7, [*range(7), 23]), (13, 15, [13, 14]), (0, 2, [0, 1]), (8, 8, [])]
)
def test_quiet_hours(start, end, quiet):
    limits = ledger.Limits(3, time(start), time(end))
    assert [hour for hour in range(24) if limits.is_quiet(time(hour))] == quiet


@pytest.mark.parametrize(
    ("fields", "may_operate", "has_button"),
    [
        ({}, True, True),
        ({"operable": False}, True, True),
        ({}, False, False),
        ({"button": False}, True, False),
        ({"confirm": True}, True, False),
        ({"operable": False, "in_home_assistant": False}, True, False),
    ],
)
def test_only_a_free_action_gets_a_button(fields, may_operate, has_button):
    (sent,) = ledger.Ledger().begin([reminder("a", **fields)], NOON, LIMITS, may_operate)
    assert bool(sent.token) == has_button


@pytest.mark.parametrize(
    ("state", "ends", "comes_again"), [("off", 1, 1), ("on", 1, 0), ("unavailable", 0, 0)]
)
def test_a_reminder_that_leaves_the_list_undone_is_not_sent_again_at_once(state, ends, comes_again):
    book = ledger.Ledger()
    book.begin([reminder("a")], NOON, LIMITS, True)
    assert len(book.end([], NOON, lambda _: state)) == ends
    assert len(book.begin([reminder("a")], NOON + timedelta(minutes=5), LIMITS, True)) == comes_again


def test_one_that_reached_no_phone_is_tried_again_and_costs_nothing():
    book = ledger.Ledger()
    for attempt in range(LIMITS.daily + 1):
        now = NOON + timedelta(seconds=attempt * ledger.RETRY_AFTER)
        (sent,) = book.begin([reminder("a")], now, LIMITS, True)
        book.take_back(sent, now)
        assert not book.begin([reminder("a")], now, LIMITS, True)


def test_over_random_weeks_with_restarts_the_promises_hold():
    rng, book, listed = random.Random(0), ledger.Ledger(), set()
    on_phone, tokens, used, a_day = set(), {}, Counter(), Counter()
    for step in range(4000):
        now = NOON + timedelta(minutes=10 * step)
        if rng.random() < 0.15:
            listed ^= {rng.choice("abcde")}
        if rng.random() < 0.1:
            book = ledger.Ledger.from_stored(json.loads(json.dumps(book.to_stored())))
        on_phone -= {one.id for one in book.end(listed, now, lambda _: "off")}
        for sent in book.begin([reminder(name) for name in sorted(listed)], now, LIMITS, True):
            assert sent.id not in on_phone and 7 <= now.hour < 23
            on_phone.add(sent.id)
            tokens[sent.token] = sent.id
            a_day[now.date()] += 1
        assert on_phone <= listed
        if tokens and book.use_button(token := rng.choice(list(tokens)[-5:])):
            assert tokens[token] in listed
            used[token] += 1
    assert max(a_day.values()) == LIMITS.daily and max(used.values()) == 1 and len(used) > 20
