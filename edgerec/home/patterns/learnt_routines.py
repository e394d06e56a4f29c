"""A day's routines, and the moments at which each is worth offering."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from edgerec.home.devices.device import State
from edgerec.home.patterns.change_log import Entry
from edgerec.home.patterns.days import HOUR, MINUTE, quantile
from edgerec.home.patterns.past import Past
from edgerec.home.patterns.routine_search import StepSet, find_step_sets

OFFERED_FOR = 5 * MINUTE  # after a cue or a step
# The others were chosen on simulated homes, by the presses saved and the share of offers followed.
_CUE_LEAD = 3 * MINUTE  # the longest that a cue comes before the first step
_CUES_TRIED = 5
_HALF_HOUR, _SAME_HOUR = HOUR / 2, 1.5 * HOUR
_LIKELY = 0.45  # the share of like moments that the routine followed. Two people's may share one door
_LEAST_MOMENTS, _MOST_MOMENTS = 3, 20
_STILL = 45 * MINUTE  # without a sign of life, after which a cue means that somebody has come home or woken
_DAILY = 0.6  # the share of days with a run, from which a routine is offered by the clock
_ON_TIME = 2 * HOUR  # the longest span that may hold four fifths of its runs then
_AHEAD = 10 * MINUTE
_OWN = 0.15  # the share of the signed runs from which a routine is somebody's own
_LEAST_SIGNED = 3
# A routine's id is the starts of its steps' ids, so an answer's id alone tells which steps it was about.
_ID_PREFIX, _ID_PART = "r", 4


class LearntRoutine:
    """Steps that go together, with what announces them: a cue, one of the steps, or the time of day."""

    def __init__(self, past: Past, step_set: StepSet) -> None:
        self.steps = step_set.steps
        self._parts = {step.action.id[:_ID_PART] for step in self.steps}
        self.id = _ID_PREFIX + "".join(sorted(self._parts))
        self._log, self._occupancy, self._days = past.log, past.occupancy, past.days
        self._signed = Counter(
            user for run in step_set.runs for user in sorted({e.actor or "" for e in run}) if user
        )
        self._shares: dict[tuple[State, int | None], float | None] = {}  # by cue and half hour
        starts = [run[0].time for run in step_set.runs]
        before = past.common_around(starts, _CUE_LEAD, 0, len(starts) / 2)
        usual = quantile(map(self._days.offset_of, starts), 0.5)
        tried = [state for state in before if state not in self.steps][:_CUES_TRIED]
        shares = {cue: self._share_followed(cue, int(usual // _HALF_HOUR)) for cue in tried}
        self.cues = [cue for cue, share in shares.items() if share is None or share >= _LIKELY]
        announced = any(shares[cue] for cue in self.cues)
        self.hours = None if announced else self._usual_hours(starts)

    def resembles(self, entry_id: str) -> bool:
        """Whether that is its id, or was before it gained or lost a few steps."""
        if not entry_id.startswith(_ID_PREFIX):
            return False
        parts = {entry_id[i : i + _ID_PART] for i in range(len(_ID_PREFIX), len(entry_id), _ID_PART)}
        return len(parts & self._parts) * 2 > max(len(parts), len(self._parts))

    def is_for(self, person: str) -> bool:
        """False if the signed runs show that it is other people's."""
        total = self._signed.total()
        return total < _LEAST_SIGNED or self._signed[person] >= _OWN * total

    def follows(self, entry: Entry) -> bool:
        """Whether the rest of the routine usually comes after this cue or step, at a moment like this."""
        share = self._share_followed(entry.state, int(self._days.offset_of(entry.time) // _HALF_HOUR))
        if share is None and self._was_still(entry.time):
            share = self._share_followed(entry.state, None)
        return (share or 0) >= _LIKELY

    def untouched_steps(self, since: float) -> list[State]:
        """The steps whose devices nobody has set since then."""
        tracks = [self._log.track(step) for step in self.steps]
        return [
            step
            for step, track in zip(self.steps, tracks, strict=True)
            if not track.times
            or track.times[-1] < since
            or (track.actors[-1] is None and not step.device.momentary)
        ]

    def _share_followed(self, cue: State, half_hour: int | None) -> float | None:
        """Of the cue's past entries around that time of day, or else in a still home. None if too few."""
        if (cue, half_hour) not in self._shares:
            outcomes = (self._followed(cue, time) for time in self._past_entries(cue, half_hour))
            known = list(islice((outcome for outcome in outcomes if outcome is not None), _MOST_MOMENTS))
            self._shares[cue, half_hour] = sum(known) / len(known) if len(known) >= _LEAST_MOMENTS else None
        return self._shares[cue, half_hour]

    def _past_entries(self, cue: State, half_hour: int | None) -> Iterator[float]:
        """The latest days first."""
        track, days = self._log.track(cue), self._days
        for day in reversed(days.all):
            start, end = days.starts[day], days.starts[day + 1]
            if half_hour is not None:
                middle = start + (half_hour + 0.5) * _HALF_HOUR
                start, end = max(middle - _SAME_HOUR, days.first), min(middle + _SAME_HOUR, days.today)
            for index in range(bisect_left(track.times, start), bisect_left(track.times, end)):
                time = track.times[index]
                if track.states[index] is cue and (half_hour is not None or self._was_still(time)):
                    yield time

    def _followed(self, cue: State, time: float) -> bool | None:
        """None if too few steps were possible then."""
        end, possible, taken = min(time + OFFERED_FOR, self._days.today), 0, 0
        for step in self.steps:
            track = self._log.track(step)
            if step is not cue and track.allowed(step, time):
                possible += 1
                taken += track.first_entered(step, time, end, by_hand=True) is not None
        return taken >= max(2, possible / 2) if possible >= 2 else None

    def _was_still(self, time: float) -> bool:
        return not self._occupancy.had_life(time - _STILL, time - _CUE_LEAD)

    def _usual_hours(self, starts: list[float]) -> tuple[float, float] | None:
        """Today's span in which to offer it, if it is run on most days like today, at about one time."""
        days = self._days
        for offsets in days.usual_times(starts, days.alike, _LEAST_MOMENTS):
            early, late = quantile(offsets.values(), 0.1), quantile(offsets.values(), 0.9)
            if late - early <= _ON_TIME and len(offsets) >= _DAILY * sum(
                d >= min(offsets) for d in days.alike
            ):
                return days.today + early - _AHEAD, days.today + late + _AHEAD
        return None


class LearntRoutines:
    """One day's routines, arranged to tell quickly which are timely."""

    def __init__(self, past: Past) -> None:
        self._log, self._occupancy = past.log, past.occupancy
        self.by_id = {r.id: r for r in (LearntRoutine(past, step_set) for step_set in find_step_sets(past))}
        self.people = {
            actor for t in past.log.tracks.values() for i in past.days.past(t.times) if (actor := t.actors[i])
        }
        self._by_cue: dict[State, list[LearntRoutine]] = defaultdict(list)
        self._by_hour: dict[int, list[tuple[float, float, LearntRoutine]]] = defaultdict(list)
        for routine in self.by_id.values():
            for state in (*routine.cues, *routine.steps):
                self._by_cue[state].append(routine)
            if hours := routine.hours:
                for hour in range(int(hours[0] // HOUR), int(hours[1] // HOUR) + 1):
                    self._by_hour[hour].append((*hours, routine))

    def timely(self, now: float, person: str | None) -> dict[LearntRoutine, list[State]]:
        """The routines to offer now, each with the steps that are left. The latest to be cued is first."""
        timely: dict[LearntRoutine, list[State]] = {}
        if not self.by_id:
            return timely
        for entry in self._latest_cues(now, person):
            for routine in self._by_cue[entry.state]:
                if routine not in timely and _possible(routine.steps) >= 2 and routine.follows(entry):
                    timely[routine] = routine.untouched_steps(entry.time - _CUE_LEAD)
        for start, end, routine in self._by_hour.get(int(now // HOUR), ()):
            if start <= now <= end and routine not in timely and _possible(routine.steps) >= 2:
                steps = routine.untouched_steps(start)
                if _possible(steps) * 2 > len(routine.steps) and self._is_lived_in(now):
                    timely[routine] = steps
        if timely and person and person in self.people:
            return {routine: steps for routine, steps in timely.items() if routine.is_for(person)}
        return timely

    def _latest_cues(self, now: float, person: str | None) -> Iterable[Entry]:
        """The last entry of each cue or step that still counts, but for other people's; the latest first."""
        latest: dict[State, Entry] = {}
        known = person in self.people
        for entry in reversed(self._log.recent):
            time, state, actor = entry
            if now - time > OFFERED_FOR:
                break
            if state in self._by_cue and not (known and actor and actor != person):
                latest.setdefault(state, entry)
        return latest.values()

    def _is_lived_in(self, now: float) -> bool:
        """A long night without any sign of life is allowed for."""
        return not self._occupancy.all_out and self._occupancy.had_life(now - 14 * HOUR, now)


def _possible(steps: list[State]) -> int:
    return sum([step.device.allows(step.name) for step in steps])
