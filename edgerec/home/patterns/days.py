"""The past days that patterns are found in, and the times of day at which something usually happens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo

from edgerec.home.clock import DAY

MINUTE, HOUR = 60.0, 3600.0
PAST_DAYS = 35  # five of each weekday; a longer memory would follow the seasons too slowly
_DAY_STARTS = time(4)  # so that a late bedtime belongs to the day before
_CORE = HOUR  # the busiest stretch of this length marks a usual time
_REACH = 2 * HOUR  # what is this close to a usual time belongs to it
_MOST_USUAL_TIMES = 3


def date_of(moment: float, zone: tzinfo) -> date:
    """The date of the day, from 04:00 to 04:00, that a moment belongs to."""
    local = datetime.fromtimestamp(moment, zone)
    return local.date() - timedelta(local.time() < _DAY_STARTS)


def start_of(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, _DAY_STARTS, zone).timestamp()


def quantile(values: Iterable[float], share: float) -> float:
    """The value that has this share of the others below it. There must be one."""
    ordered = sorted(values)
    return ordered[round(share * (len(ordered) - 1))]


class Days:
    """One day, numbered `PAST_DAYS`, and the days before it. An offset is seconds since a day's start."""

    def __init__(self, today: date, zone: tzinfo) -> None:
        dates = [today + timedelta(number - PAST_DAYS) for number in range(PAST_DAYS + 2)]
        self.starts = [start_of(day, zone) for day in dates]
        self.first, self.today, self.tomorrow = self.starts[0], self.starts[-2], self.starts[-1]
        weekend = today.weekday() > 4
        self.all = range(PAST_DAYS)
        # Working days if today is one, and else weekends.
        self.alike = [number for number in self.all if (dates[number].weekday() > 4) == weekend]

    def number_of(self, moment: float) -> int:
        return bisect_right(self.starts, moment) - 1

    def offset_of(self, moment: float) -> float:
        return (moment - self.starts[max(self.number_of(moment), 0)]) % DAY

    def past(self, times: Sequence[float]) -> range:
        """The positions of those sorted times that lie on the past days."""
        return range(bisect_left(times, self.first), bisect_left(times, self.today))

    def usual_times(
        self, times: Iterable[float], numbers: Sequence[int], least: int
    ) -> Iterator[dict[int, float]]:
        """For each time of day that recurs on `least` of these days: the nearest offset on each day."""
        wanted = set(numbers)
        left = sorted((t - self.starts[day], day) for t in times if (day := self.number_of(t)) in wanted)
        for _ in range(_MOST_USUAL_TIMES):
            if len(left) < least:
                return
            offsets = [offset for offset, _ in left]
            count, first = max((bisect_right(offsets, o + _CORE) - i, i) for i, o in enumerate(offsets))
            centre = offsets[first + count // 2]
            low, high = bisect_left(offsets, centre - _REACH), bisect_right(offsets, centre + _REACH)
            nearest_last = sorted(left[low:high], key=lambda entry: -abs(entry[0] - centre))
            by_day = {day: offset for offset, day in nearest_last}
            if len(by_day) >= least:
                yield by_day
            del left[low:high]
