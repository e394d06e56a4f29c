"""The one judge of risk. Every list, slot, command and automation asks it.

| Level | Gets |
|---|---|
| free | One press, routines, notification buttons, offered automations |
| confirm | A place in the list, and a second press. No command, routine or automation |
| guarded | Is never listed or performed |

An action has the strictest level of its device's routes, wrappers, members and effects.
Only an owner lowers it.
"""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from weakref import ReferenceType, ref

from edgerec.home.action import Action
from edgerec.home.choices import hashed
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import new_device
from edgerec.home.tracker import HomeTracker
from edgerec.home.trust.classes import LOCKING, Verdict, is_lock, own_verdict, strictest
from edgerec.home.wording import device_name

_ROOM_CELSIUS, _ROOM_FAHRENHEIT = 40.0, 104.0  # no room is heated further
_DEPTH = 12  # of scenes within scenes
_CACHED = 10_000
_UNKNOWN_EFFECTS = Verdict("confirm", "not all that it does is known")


class _Known(NamedTuple):
    verdict: Verdict
    hidden: bool
    in_never: bool  # the option


class Trust:
    """Judges by what a home knows of its devices, and by the patterns of `--allow` and `--never`.

    A pattern is a device, as in `cover.garage_*`, or a device and a state, as in `lock.back=unlocked`.
    """

    def __init__(self, allow: Sequence[str] = (), never: Sequence[str] = ()) -> None:
        self._allow, self._never = tuple(allow), tuple(never)
        self._cache: dict[Action, _Known] = {}
        self._cached_for: tuple[ReferenceType[HomeTracker], int] | None = None

    def judge(self, home: HomeTracker, action: Action) -> Verdict:
        return self._look_up(home, action).verdict

    def judge_device(
        self, home: HomeTracker, device: Device, state: str | None = None, *, chosen: bool = True
    ) -> Verdict:
        """The verdict on one state, or the strictest on any. Without `chosen`, owners are not asked."""
        return _Judgement(home, self._allow if chosen else (), chosen).of(device, state)

    def may_list(self, home: HomeTracker, action: Action, person: str | None = None) -> bool:
        """False for what is guarded, hidden, or answered with Never, by this person or for everybody.

        With `--all-changes`, which is for scoring, only Never and `--never` keep an action off.
        """
        verdict, hidden, _ = self._look_up(home, action)
        unsafe = hidden or verdict.level == "guarded"
        return not (unsafe and not home.all_changes) and not self._is_banned(home, action, person)

    def may_press(self, home: HomeTracker, action: Action) -> bool:
        """As `may_list`, but an answer of Never does not count: a person may still search for the action."""
        verdict, hidden, in_never = self._look_up(home, action)
        return not (hidden or in_never or verdict.level == "guarded")

    def may_mention(self, home: HomeTracker, action: Action, person: str | None = None) -> bool:
        """Whether it is neither hidden nor answered with Never. A reminder may name a guarded action."""
        return not (self._look_up(home, action).hidden or self._is_banned(home, action, person))

    def is_free(self, home: HomeTracker, action: Action, person: str | None = None) -> bool:
        """Whether it may be a routine's step or a notification's button."""
        return self.judge(home, action).level == "free" and self.may_mention(home, action, person)

    def may_automate(self, home: HomeTracker, action: Action) -> bool:
        """An automation acts for everybody, so anybody's Never rules it out."""
        people = {said.user for kind, said in home.answers.standing() if kind == "never"}
        return all(self.is_free(home, action, person) for person in people | {None})

    def _is_banned(self, home: HomeTracker, action: Action, person: str | None) -> bool:
        if self._never and self._look_up(home, action).in_never:
            return True
        state = home.devices.find(action) if home.answers.never else None
        return state is not None and home.answers.bans(state, person)

    def _look_up(self, home: HomeTracker, action: Action) -> _Known:
        cached_for = self._cached_for
        if (
            not cached_for
            or cached_for[0]() is not home
            or cached_for[1] != home.devices.version
            or len(self._cache) > _CACHED
        ):
            self._cache, self._cached_for = {}, (ref(home), home.devices.version)
        found = self._cache.get(action)
        if found is None:
            device = _device(home, action.device)
            verdict = self.judge_device(home, device, action.state)
            names = [name for form in device.with_links() for name in (form.key, *form.former_names)]
            found = _Known(verdict, is_hidden(home, device), _matches(self._never, names, action.state))
            if action.device in home.devices.by_key:  # a device's first report does not raise the version
                self._cache[action] = found
        return found


def is_hidden(home: HomeTracker, device: Device) -> bool:
    """By an owner, here or in Home Assistant. What a program works is hidden too."""
    chosen = home.choices.get("hidden", device)
    if chosen is None and device.about is not None and device.about.hidden:
        return True
    return chosen == "yes" or home.choices.worked_by(device) == "program"


def floor_names(device: Device, state: str | None) -> Iterator[str]:
    """The hashed names under which a device's level is kept when its past is erased. Locking has its own."""
    suffix = "=locked" if state in LOCKING and is_lock(device) else ""
    identity = [f"{device.route} {device.about.identity}"] if device.about and device.about.identity else []
    return (hashed(name + suffix) for name in (device.key, *device.former_names, *identity))


class _Judgement:
    """One walk from a device to all that it is, holds or sets off."""

    def __init__(self, home: HomeTracker, allow: tuple[str, ...], chosen: bool) -> None:
        self._home, self._allow, self._chosen = home, allow, chosen
        self._seen: set[tuple[str, str | None]] = set()

    def of(self, device: Device, state: str | None, depth: int = 0) -> Verdict:
        if said := self._owners_word(device, state):
            return said
        self._seen.add((device.key, state))
        verdicts = list(self._of_one_form(device, state, depth))
        for other in device.with_links()[1:]:
            said = self._owners_word(other, state)
            verdict = said or strictest(*self._of_one_form(other, state, depth))
            verdicts.append(_through("it is the same device as", other, verdict))
        return strictest(*verdicts)

    def _owners_word(self, device: Device, state: str | None) -> Verdict | None:
        level = self._home.choices.level(device) if self._chosen else None
        if level is not None:
            return Verdict(level, "an owner set its level")
        return (
            Verdict("free", "it is listed in --allow") if _matches(self._allow, [device.key], state) else None
        )

    def _of_one_form(self, device: Device, state: str | None, depth: int) -> Iterator[Verdict]:
        home = self._home
        yield own_verdict(device, state)
        if device.category == "climate" and (verdict := _by_set_point(home, device)):
            yield verdict
        for name in floor_names(device, state) if home.choices.floors else ():
            if level := home.choices.floors.get(name):
                yield Verdict(level, "it had that level before a part of the history was erased")
        members = [_device(home, key) for key in device.listed_members]
        forms = device.with_links()  # these are judged for the same state, not as effects
        effects = [effect for effect in home.effects.of(device) if effect[0] not in forms]
        if (device.momentary and not members) or depth >= _DEPTH:
            yield _UNKNOWN_EFFECTS  # a script may have steps and branches that no run has shown
        for member in members if depth < _DEPTH else ():
            # A scene does not state what it sets its members to, and one that locks may have been edited.
            if device.momentary and (member, "locked") in effects:
                yield _through("it works", member, Verdict("confirm", "it is a lock"))
            else:
                effects.append((member, None if device.momentary else state))
        for other, wanted in effects:
            if (other.key, wanted) not in self._seen and depth < _DEPTH:
                yield _through("it works", other, self.of(other, wanted, depth + 1))


def _device(home: HomeTracker, key: str) -> Device:
    """A device that has never reported is judged by its name."""
    return home.devices.by_key.get(key) or new_device(key)


def _through(relation: str, other: Device, verdict: Verdict) -> Verdict:
    return Verdict(verdict.level, f"{relation} {device_name(other.key, other.label)}, and {verdict.why}")


def _by_set_point(home: HomeTracker, device: Device) -> Verdict | None:
    highest, unit = home.effects.highest_set_point.get(device, 0.0), device.about and device.about.unit
    if highest <= (_ROOM_FAHRENHEIT if unit == "°F" else _ROOM_CELSIUS):
        return None
    if not unit and highest <= _ROOM_FAHRENHEIT:
        return Verdict(
            "confirm", f"it was set to {highest:g} degrees, which heats no room unless they are °F"
        )
    return Verdict("guarded", f"it was set to {highest:g} degrees, so it heats no room")


def _matches(patterns: tuple[str, ...], keys: Iterable[str], state: str | None) -> bool:
    names = [name for key in keys for name in (key, *([f"{key}={state}"] if state else []))]
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns for name in names)
