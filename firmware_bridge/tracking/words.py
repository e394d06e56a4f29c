"""The words that devices use for their states."""

from collections.abc import Mapping

# By the payload in lower case. An empty state is a known word that tells nothing.
Words = Mapping[str, str]

ON_OFF: Words = {"on": "on", "off": "off", "true": "on", "false": "off", "1": "on", "0": "off"}
SWITCHING: Words = {**ON_OFF, "toggle": "toggle"}
MOVING: Words = {"open": "open", "close": "closed", "toggle": "toggle", "stop": ""}
MODES: Words = {mode: mode for mode in ("off", "heat", "cool", "auto", "heat_cool", "dry", "fan_only")}
