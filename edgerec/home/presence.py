"""Whether anybody is at home and awake."""

from edgerec.home.change import Change

STILL = 3600.0  # seconds without a sign of life after which a home counts as asleep or empty

# States that a person causes. The sun rises and the weather turns in an empty home too.
_LIVELY = frozenset(
    {"on", "true", "1", "open", "home", "detected", "motion", "occupied", "present", "active"}
)


class Presence:
    """Follows the last sign of life, and whether each person is at home."""

    def __init__(self) -> None:
        self._alive = 0.0
        self._at_home: dict[str, bool] = {}

    def apply(self, change: Change) -> None:
        device, lively = change.state.device, change.state.name.lower() in _LIVELY
        if device.key.startswith("person."):
            self._at_home[device.key] = lively
        if change.role in ("person", "accepted") or (
            change.role == "context" and (lively or device.kind == "button")
        ):
            self._alive = change.time

    def at_rest(self, now: float) -> bool:
        all_out = bool(self._at_home) and not any(self._at_home.values())
        return all_out or now - self._alive > STILL
