"""Brightness, colour, source and range come with an action, as this person has them at this time."""

import json
import random

from msgspec.structs import replace

from edgerec.daemon.mqtt.slots import Slots
from edgerec.home.action import Action
from edgerec.home.clock import DAY
from edgerec.recommend.commands import service_calls
from edgerec.simulation.simulate import MONDAY
from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT
from tests.support.helpers import at, engine_after

ORANGE, BLUE, COOL = {"rgb_color": [255, 140, 40]}, {"rgb_color": [20, 40, 255]}, {"color_temp_kelvin": 6000}


def lit(day, hour, percent, colour, key="light.sofa", user="a", late=0.0):
    start, fields = (
        day * DAY + hour * 3600 + random.Random(day).uniform(-900, 900),
        {"route": HOME_ASSISTANT, "user": user},
    )
    return [
        at(start, key, "on", details=None if late else colour, **fields),
        at(start + late, key, str(percent), property="brightness", **fields),
        *([at(start + 2 * late, key, "on", details=colour, **fields)] if late else []),
        at(start + 1500, key, "off", **fields),
    ]


def entry(events, hour, person=None, state="on"):
    engine = engine_after(sorted(events, key=lambda event: event.time))
    now = (engine.home.time - MONDAY) // DAY * DAY + DAY + hour * 3600 + MONDAY
    return next(one for one in engine.recommend(now, person=person).recommendations if one.state == state)


def test_the_usual_brightness_and_colour_are_in_the_label_and_the_service():
    found = entry([event for day in range(18) for event in lit(day, 20, 40, ORANGE)], 20)
    assert (found.label, found.details) == ("Turn on Sofa, 40%, orange", {"brightness": 40, **ORANGE})
    assert service_calls(Action("light.sofa", "state", "on"), found.details) == [
        ("light.turn_on", {"brightness_pct": 40, **ORANGE})
    ]


def test_settings_made_just_after_switching_on_belong_to_it():
    events = [
        event for day in range(6) for event in (*lit(day, 7, 100, COOL), *lit(day, 20, 40, ORANGE, late=6))
    ]
    assert entry(events, 20).details == {"brightness": 40, **ORANGE}
    assert entry(events, 7).label == "Turn on Sofa, 100%, cool white"


def test_each_person_has_their_own_and_a_new_taste_wins():
    events = [
        event
        for day in range(20)
        for event in (lit(day, 20, 40, ORANGE) if day % 2 else lit(day, 20, 80, BLUE, user="b"))
    ]
    assert [entry(events, 20, person).details["brightness"] for person in "ab"] == [40, 80]
    events += [event for day in range(20, 26) for event in lit(day, 20, 15, BLUE)]
    assert entry(events, 20, "a").label == entry(events, 20, "new").label == "Turn on Sofa, 15%, blue"


def test_there_are_none_where_nothing_is_usual():
    assert entry(lit(0, 20, 40, ORANGE), 20).details is None
    assert entry([event for day in range(9) for event in lit(day, 20, 100, None)], 20).details is None
    assert (
        entry([event for day in range(9) for event in lit(day, 20, 10 + 30 * (day % 4), None)], 20).details
        is None
    )


def test_one_mqtt_command_carries_them_and_the_label_names_only_what_it_carries():
    payloads = {
        "on": '{"state":"ON"}',
        "brightness": '{"brightness":$value}',
        "color_temp_kelvin": '{"color_temp":$mired}',
    }
    about = DeviceRecord(
        "Sofa", "light", commands={key: Command("sofa/set", text, 2.54) for key, text in payloads.items()}
    )
    for colour, label, more in ((COOL, ", cool white", {"color_temp": 167}), (ORANGE, "", {})):
        events = [
            at(0, "sofa", "", about=about),
            *(event for day in range(4) for event in lit(day, 20, 40, colour, "sofa")),
        ]
        found = entry(events, 20)
        assert found.label == f"Turn on Sofa, 40%{label}"
        assert json.loads(found.command.payload) == {"state": "ON", "brightness": 102, **more}


def test_a_players_source_and_a_thermostats_range():
    events = [
        replace(event, details={"source": "{{ HDMI }}"})
        for day in range(3)
        for event in lit(day, 20, 0, None, "media_player.tv")[::2]
    ]
    found = entry(events, 20)
    assert found.label == "Turn on Tv, {{ HDMI }}"
    assert [call.service for call in service_calls(Action(found.device, "state", "on"), found.details)] == [
        "media_player.turn_on",
        "media_player.select_source",
    ]
    ranges = [{"target_temp_low": low, "target_temp_high": 24.0} for low in (19.0, 16.0)]
    events = [
        at(i * 900, "climate.a", f"{one['target_temp_low']:g}", property="temperature", details=one)
        for i, one in enumerate(ranges)
    ]
    found = entry(events, 0, state="temperature 19")
    assert found.label == "Set A range to 19 to 24"
    assert service_calls(Action("climate.a", "temperature", 19), found.details) == [
        ("climate.set_temperature", ranges[0])
    ]


def test_a_slot_keeps_to_the_data_that_the_blueprint_accepts():
    found = entry([event for day in range(4) for event in lit(day, 20, 40, ORANGE)], 20)
    slots = Slots(lambda _: Action("light.sofa", "state", "on"))
    slots.update([replace(found, confident=True)], 0)
    assert [(one.label, one.data) for one in slots.shown] == [("Turn on Sofa, 40%", {"brightness_pct": 40})]


def test_the_details_of_an_rpc_call_are_joined_within_its_parameters():
    params = {
        "on": '"on":true',
        "brightness": '"brightness":$value',
        "rgb_color": '"rgb":[$red,$green,$blue]',
    }
    commands = {key: Command("a/rpc", '{"id":1,"params":{' + text + "}}") for key, text in params.items()}
    events = [at(0, "a", "", about=DeviceRecord("A", "light", commands=commands))]
    found = entry(events + [event for day in range(4) for event in lit(day, 20, 40, ORANGE, "a")], 20)
    assert json.loads(found.command.payload)["params"] == {
        "on": True,
        "brightness": 40,
        "rgb": [255, 140, 40],
    }
