"""Thins out numeric sensors, which would fill the journal with readings that tell nothing."""

MAX_SENSORS = 20_000
_STEADY = 1200.0  # seconds after which any change is kept
_BRIEF = 60.0  # within which only a jump is, such as an appliance that starts


class Readings:
    def __init__(self) -> None:
        self._last: dict[str, tuple[float, float]] = {}

    def worth_keeping(self, sensor: str, value: float, time: float) -> bool:
        last = self._last.get(sensor)
        if last is not None:
            kept, passed = last[0], abs(time - last[1])
            share = 0.0 if passed >= _STEADY else 0.2 if passed >= _BRIEF else 0.8
            if abs(value - kept) <= share * max(abs(value), abs(kept)):
                return False
        elif len(self._last) >= MAX_SENSORS:
            self._last.clear()
        self._last[sensor] = (value, time)
        return True
