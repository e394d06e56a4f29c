"""When retained messages are asked for again."""

from types import SimpleNamespace
from unittest.mock import Mock

from paho.mqtt.client import MQTTMessage

from firmware_bridge import retained


def test_it_waits_for_the_end_of_a_backlog_but_not_for_ever(monkeypatch):
    clock, client = SimpleNamespace(now=0.0), Mock()
    monkeypatch.setattr(retained, "time", SimpleNamespace(monotonic=lambda: clock.now))
    fetch, message = retained.RetainedFetch(client, ["events"]), MQTTMessage(topic=b"events")
    message.qos = 1
    while not client.subscribe.called and clock.now < 60:
        clock.now += 0.01
        assert fetch.is_news(message) and fetch.step()
    assert 10 < clock.now < 10.2
