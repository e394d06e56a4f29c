"""What is never suggested, and what answers do to a list."""

import pytest
from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import DeviceRecord
from tests.support.helpers import at, daily, engine_after

HALL = ("light.hall", "on")


def listed(events, now=None, **permissions):
    engine = engine_after(events, top_k=10, **permissions)
    entries = engine.recommend(MONDAY + now if now else engine.home.time).recommendations
    return {(entry.device, entry.state): entry for entry in entries}


def used(key, one, other, **fields):
    return [at(10, key, one, **fields), at(500, key, other, **fields)]


@pytest.mark.parametrize(
    ("key", "state", "other"),
    [
        ("lock.back", "unlocked", "locked"),
        ("front", "unlocked", "locked"),
        ("cover.garage", "open", "closed"),
        ("cover.garage_door", "closed", "open"),
        ("alarm_control_panel.home", "disarmed", "armed_away"),
        ("valve.garden", "open", "closed"),
        ("switch.kitchen_oven", "on", "off"),
        ("tasmota/Garagentor", "on", "off"),
    ],
)
def test_risky_actions_are_suggested_only_if_listed(key, state, other):
    events = used(key, state, other)
    assert list(listed(events)) == list(listed(events, allow=(f"{key}={other}",))) == []
    assert list(listed(events, allow=(key[:-1] + "*",))) == [(key, state)]


def test_a_class_or_a_member_makes_an_action_risky_but_a_lamp_never_is():
    garage = [at(0, "cover.a", "", about=DeviceRecord(category="garage")), *used("cover.a", "open", "closed")]
    script = [at(900, "script.come_in", "on"), at(901, "lock.back", "unlocked")]
    assert not listed([*garage, *script])
    assert listed(used("light.garage", "on", "off")) and listed(used("switch.garage_light", "on", "off"))
    assert listed(used("lock.back", "locked", "unlocked")) and not listed(
        used("a", "on", "off"), never=("a",)
    )


def test_what_an_automation_is_about_to_do_is_not_offered():
    events = used("light.porch", "on", "off")
    for day in range(1, 15):
        for hour, state in ((20, "on"), (23, "off")):
            events.append(at(day * DAY + hour * 3600 + 0.1, "light.porch", state))
    assert listed(events, 15 * DAY + 15 * 3600) and not listed(events, 15 * DAY + 20 * 3600 - 30)


def test_dismiss_lowers_an_action_at_that_time_and_never_removes_it():
    events = daily(30, "light.hall")
    arrival = daily(1, "light.hall", 30)[:4]
    morning = 30 * DAY + 6 * 3600

    def after(*answers):
        said = [at(morning - 12 * 3600 + i, *HALL, feedback=answer) for i, answer in enumerate(answers)]
        # Said after that evening's light, or taking it by hand would have taken the dismissal back.
        past = sorted([*events, *(replace(e, time=e.time + 1800) for e in said)], key=lambda e: e.time)
        return listed([*past, *arrival]).get(HALL), listed(past, morning).get(HALL)

    usual, dismissed = after(), after("dismiss")
    assert usual[0].confident and not dismissed[0].confident
    assert dismissed[0].probability < usual[0].probability / 3 and dismissed[1] == usual[1]
    assert after("never") == (None, None) and after("never", "dismiss", "restore") == usual
