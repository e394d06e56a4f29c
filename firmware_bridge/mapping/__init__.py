"""Any other topics, described by the user in a TOML file."""

from firmware_bridge.mapping.dialect import Mapped
from firmware_bridge.mapping.rules import load_rules

__all__ = ["Mapped", "load_rules"]
