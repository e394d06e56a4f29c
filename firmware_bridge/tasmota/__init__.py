"""Tasmota."""

from firmware_bridge.tasmota.dialect import BASES, Tasmota

__all__ = ["BASES", "Tasmota"]
