"""Z-Wave JS UI."""

from firmware_bridge.zwave.dialect import BASES, ZWave

__all__ = ["BASES", "ZWave"]
