"""Names and defaults that several modules share."""

from typing import Final

DOMAIN: Final = "edgerec"

CONF_DAILY_LIMIT: Final = "daily_limit"
CONF_QUIET_FROM: Final = "quiet_from"
CONF_QUIET_UNTIL: Final = "quiet_until"
# Quiet hours begin late, since a door that is still unlocked at bedtime is what a reminder is for.
DEFAULT_OPTIONS: Final = {CONF_DAILY_LIMIT: 3, CONF_QUIET_FROM: "23:00:00", CONF_QUIET_UNTIL: "07:00:00"}
