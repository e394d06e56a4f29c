from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.broker import Broker
from firmware_bridge.errors import BrokerError, MalformedEvent
from firmware_bridge.native import decode_message

BERLIN = ZoneInfo("Europe/Berlin")


def decode(text, arrival=1000.0):
    return decode_message(text.encode(), BERLIN, arrival=arrival)


@pytest.mark.parametrize(
    ("value", "state"),
    [("21.5", "21.5"), ("18", "18"), ("true", "true"), ('"ON"', "on"), ('" HDMI 1 "', "HDMI 1")],
)
def test_a_state_is_taken_as_text(value, state):
    assert decode(f'{{"device": "a", "state": {value}}}').state == state


@pytest.mark.parametrize(
    "time",
    [
        '"2027-07-01T12:00:00"',
        '"2027-07-01T10:00:00Z"',
        '"2027-07-01 11:00+01:00"',
        "1814436000",
        '"1814436000"',
    ],
)
def test_times(time):
    expected = datetime(2027, 7, 1, 10, tzinfo=UTC).timestamp()
    assert decode(f'{{"device": "a", "state": "on", "time": {time}}}').time == expected


def test_time_defaults_to_arrival():
    assert decode('{"device": "a", "state": "on"}', arrival=1234.5).time == 1234.5


@pytest.mark.parametrize("hour", [0, 1])
def test_the_repeated_hour_is_read_by_arrival(hour):
    sent = datetime(2026, 10, 25, hour, 30, tzinfo=UTC).timestamp()
    assert decode('{"device": "a", "state": "on", "time": "2026-10-25T02:30:00"}', sent + 1).time == sent


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ("[]", "object"),
        ('{"device": "a"}', "state"),
        ('{"device": " ", "state": "on"}', "device is empty"),
        ('{"device": "a", "state": null}', "state"),
        ('{"device": "a", "state": "on", "kind": "lamp"}', "kind must be"),
        ('{"device": "a", "state": "on", "time": 1814436000000}', "milliseconds"),
        ('{"device": "a", "state": "on", "time": "noon"}', "ISO 8601"),
        ('{"device": "a", "state": "' + "x" * 300 + '"}', "longer than"),
        (" " * 20_000, "limit"),
        ('{"x": ' + "[" * 16_000, "nested|truncated"),
    ],
    ids=lambda value: value[:40],
)
def test_malformed_messages_name_the_cause(payload, cause):
    with pytest.raises(MalformedEvent, match=cause):
        decode(payload)


@given(
    st.binary() | st.from_regex(rb"[\w :.-]{1,12}", fullmatch=True),
    st.sampled_from([b"%s", b'{"device":"%s","state":1}', b'{"device":"a","state":1,"time":"%s"}']),
)
def test_any_bytes_are_an_event_or_malformed(noise, frame):
    with suppress(MalformedEvent):
        event = decode_message(frame % noise, BERLIN, arrival=1.0)
        assert event.device and event.state


def test_a_password_is_read_from_the_address_and_never_shown():
    broker = Broker.from_url("mqtts://me:s%40fe@hub.local")
    assert (broker.username, broker.password, broker.port) == ("me", "s@fe", 8883)
    assert "s@fe" not in f"{broker} {broker!r}"


@pytest.mark.parametrize(
    "url", ["http://me:hush@hub:1", "mqtt://me:hush@hub:x", "mqtt://me:1/hush@hub", "mqtt://"]
)
def test_a_bad_address_is_refused_without_repeating_it(url):
    with pytest.raises(BrokerError) as caught:
        Broker.from_url(url)
    assert "hush" not in str(caught.value)
