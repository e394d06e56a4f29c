"""Colours, sources and set point ranges, from each source that has them."""

import pytest

from tests.support.hub_script import WITH_CALLS, WITH_LEVELS, HubScript, peoples_actions

ORANGE, WARM = {"rgb_color": [255, 128, 0]}, {"color_temp_kelvin": 2500}


def reported(events):
    return [(e.state, e.details) for e in events if e.state and not (e.seed or e.command or e.property)]


@pytest.mark.parametrize("source", WITH_CALLS)
def test_a_colour_comes_with_the_state_and_alone(source, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "off")
    hub.set(
        10.1, "light.a", "on", hub.tap(10, "light.turn_on", "light.a", **ORANGE), color_mode="hs", **ORANGE
    )
    call = hub.tap(20, "light.turn_on", area_id="hall", **WARM)
    hub.set(20.1, "light.a", "on", call, color_mode="color_temp", **WARM, **ORANGE)
    hub.set(25, "light.a", "on", color_mode="color_temp", **WARM)
    hub.set(30, "light.a", "off")
    events = hub.events(source, tmp_path)
    assert reported(events) == [("on", ORANGE), ("on", WARM), ("off", None)]
    assert len(peoples_actions(events)) == 2


@pytest.mark.parametrize(
    ("data", "details"),
    [
        ({"hs_color": [30, 100]}, ORANGE),
        ({"xy_color": [0.701, 0.299]}, {"rgb_color": [255, 0, 0]}),
        ({"color_name": "Dark Orange"}, {"rgb_color": [255, 140, 0]}),
        ({"rgbw_color": [255, 128, 0, 0]}, ORANGE),
        ({"rgb_color": ["255", 128.0, 0]}, ORANGE),
        ({"color_temp": 400}, WARM),
        ({"kelvin": "2500"}, WARM),
        ({"rgb_color": [256, 0, 0]}, None),
        ({"xy_color": [0.5, 0]}, None),
        ({"color_name": 7, "color_temp": 0}, None),
    ],
)
def test_the_recorder_takes_a_colour_from_the_call_in_any_spelling(data, details, tmp_path):
    hub = HubScript()
    hub.set(0, "light.a", "off")
    hub.set(10.1, "light.a", "on", hub.tap(10, "light.turn_on", "light.a", **data))
    assert reported(hub.events("recorder", tmp_path)) == [("on", details)]


@pytest.mark.parametrize("source", WITH_LEVELS)
def test_a_players_source(source, tmp_path):
    hub = HubScript()
    hub.set(0, "media_player.tv", "on", source="Radio")
    hub.set(10, "media_player.tv", "on", source="HDMI 1")
    hub.set(20, "media_player.tv", "off", source="HDMI 1")
    assert reported(hub.events(source, tmp_path)) == [("on", {"source": "HDMI 1"}), ("off", None)]


@pytest.mark.parametrize("source", WITH_LEVELS)
def test_a_moved_range_is_one_action_with_the_end_that_moved(source, tmp_path):
    hub = HubScript()
    for step, (low, high) in enumerate([(66, 77), (71, 77), (71, 77), (71, 75), (62, 80)]):
        hub.set(100 * step, "climate.a", "heat_cool", target_temp_high=high, target_temp_low=low)
    events = hub.events(source, tmp_path)
    assert [change.state.value for change in peoples_actions(events)] == [71, 75, 62]
    assert events[-1].details == {"target_temp_low": 62, "target_temp_high": 80}
