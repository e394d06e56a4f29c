"""Thins out numeric sensors, which would fill the journal with readings that tell nothing."""

MAX_SENSORS = 20_000
# Seconds of silence after which a reading is rare, so that a call just after it may be a program's reaction.
# Such a reading comes just before a person's call once in 40 times at most.
RARE = 20.0
_STEADY = 1200.0  # seconds after which any change is kept
_BRIEF = 60.0  # seconds within which only a jump is kept, such as an appliance that starts
_STEP, _JUMP = 0.2, 0.8  # shares of the larger reading that make a change, and a jump


class Readings:
    """Remembers each sensor's last kept reading, and tells whether the next differs enough."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[float, float]] = {}

    def worth_keeping(self, sensor: str, value: float, time: float) -> bool:
        last = self._last.get(sensor)
        if last is not None:
            kept, passed = last[0], abs(time - last[1])
            share = 0.0 if passed >= _STEADY else _STEP if passed >= _BRIEF else _JUMP
            if abs(value - kept) <= share * max(abs(value), abs(kept)):
                return False
        elif len(self._last) >= MAX_SENSORS:
            self._last.clear()
        self._last[sensor] = (value, time)
        return True
