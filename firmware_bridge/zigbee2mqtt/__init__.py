"""Zigbee2MQTT."""

from firmware_bridge.zigbee2mqtt.dialect import BASES, Zigbee2MQTT

__all__ = ["BASES", "Zigbee2MQTT"]
