"""Turns states, calls and automation runs into events. Every source uses it, so all name things alike."""

from collections import Counter, deque
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.domains import LEVEL_OF
from firmware_bridge.event import ABSENT, HOME_ASSISTANT, TRIGGERED, Details, Event, Level
from firmware_bridge.homeassistant.calls import Call
from firmware_bridge.homeassistant.details import WITH_DETAILS, details_in_state
from firmware_bridge.homeassistant.entities import Registration, describe, kind_of, text
from firmware_bridge.homeassistant.entity import Entity
from firmware_bridge.homeassistant.presses import Presses
from firmware_bridge.homeassistant.records import NO_CONTEXT, Attributes, Context, EventData
from firmware_bridge.readings import Readings

MAX_ENTITIES = 50_000

_REACTION = 1.0  # seconds within which a program has reacted to a reading
_REMOTE = ("sensor", "button")  # the domain and kind of a remote that is shown as a sensor
_UNREGISTERED = Registration()
_UNDESCRIBED = DeviceRecord()
_LEFT_OUT = Entity("", None)


class Translator:
    """Keeps what one source has said of each entity, and returns the events for what is new."""

    def __init__(self, skipped: Counter[str]) -> None:
        self.skipped = skipped
        self.arrival: float | None = None  # a live source sets it for each message
        self.program_users: Collection[str] = ()  # the ids of users that are known to be programs
        self.degrees: str | None = None  # the home's unit of temperature
        self.presses = Presses()
        self._entities: dict[str, Entity] = {}
        self._registry: Mapping[str, Registration] = {}
        self._readings = Readings()
        self._thinned: deque[Entity] = deque(maxlen=4)  # the last sensors whose reading was left out
        self._latest = 0.0  # the time of the last event

    def entity(self, entity_id: str, attributes: Attributes | None = None) -> Entity:
        """What is known of an entity, brought up to date with its attributes."""
        entity = self._entities.get(entity_id)
        if entity is None:
            if len(self._entities) >= MAX_ENTITIES:
                self.skipped["too many entities"] += 1
                return _LEFT_OUT
            entity = self._entities[entity_id] = Entity(entity_id, kind_of(entity_id))
            self._describe(entity)
        if attributes is not None and attributes != entity.attributes and entity.kind:
            entity.attributes = attributes
            self._describe(entity)
        return entity

    def register(self, registry: Mapping[str, Registration]) -> None:
        # A renamed entity keeps its identity under the old name, so that the new one is known as a rename.
        self._registry = {**self._registry, **registry}
        for entity in self._entities.values():
            self._describe(entity)

    def descriptions(self, time: float) -> list[Event]:
        """The records of the entities whose description has changed since it was passed on."""
        return [event for e in self._entities.values() if e.told and e.kind for event in self._about(e, time)]

    def members(self, entity_id: str, members: tuple[str, ...], time: float) -> list[Event]:
        """Describe a group anew, with members that the source showed only in a call."""
        entity = self.entity(entity_id)
        if entity.about is None or entity.kind != "control":
            return []
        entity.about = replace(entity.about, members=members)
        return self._about(entity, time)

    def state(
        self,
        entity_id: str,
        raw: str,
        attributes: Attributes | None,
        time: float,
        context: Context = NO_CONTEXT,
        seed: bool = False,
        call: Call | None = None,
        partial: bool = False,
    ) -> list[Event]:
        """The events for one state of an entity.

        `call` is the one that this state answers. It supplies what the source does not store: a light's level
        and colour, and that a running script was started again. `partial` attributes are too few to describe
        the entity by: a garage door would become a plain cover.
        """
        # An entity that is offline loses attributes, such as its members, that it has not really lost.
        entity = self.entity(entity_id, None if partial or raw == "unavailable" else attributes)
        if entity.kind is None:
            return []
        was_absent = entity.state in ABSENT
        try:
            state = entity.new_state(raw, attributes, time, self._readings)
        except ValueError:
            self.skipped["not a state"] += 1
            return []
        if entity.kind != "control":
            if state is None:
                if entity.left_out is not None and entity.heard == time:
                    self._thinned.append(entity)
                return []
            if seed and (entity.domain in ("automation", "event") or (entity.domain, entity.kind) == _REMOTE):
                return []  # a run or a gesture is no state to be found in
            return [*self._about(entity, time), self._event(entity, state, time, context, seed)]

        events = self._restore_readings(time) if state and entity.domain == "switch" else []
        events += self._about(entity, time)
        if entity.domain == "script" and entity.is_started(state, attributes, time, called=call is not None):
            state = "on"
        details = None
        if entity.domain in WITH_DETAILS and raw not in ABSENT:
            details = details_in_state(entity.domain, entity.state, attributes) if attributes else None
            details = details or (call.details if call else None)
        is_new = entity.has_new_activity(attributes) or (details and details != entity.details)
        if entity.state and (state is not None or is_new):
            events.append(self._event(entity, entity.state, time, context, seed, details=details))
        if entity.domain in LEVEL_OF and raw not in ABSENT:
            # A level that is seen for the first time was not set just now, unless it comes with a new state.
            found = seed or was_absent or (entity.level is None and state is None)
            level, set_range = LEVEL_OF[entity.domain], details if entity.domain == "climate" else None
            if value := entity.new_level(attributes, set_range):
                events.append(self._event(entity, value, time, context, found, level, details=set_range))
            elif call is not None and call.level is not None and not (attributes and attributes.brightness):
                entity.level = entity.spell(call.level)
                events.append(self._event(entity, entity.level, time, context, seed, level))
            if attributes is not None or state is not None:
                entity.details = details
        return events

    def change(self, data: EventData, time: float) -> list[Event]:
        """A `state_changed` event."""
        entity_id, old, new = str(data.entity_id), data.old_state, data.new_state
        if new is None or new.state is None:
            return self.state(entity_id, "unavailable", None, time)
        events = []
        entity = self._entities.get(entity_id)
        if old is not None and old.state is not None and (entity is None or _may_have_missed(entity)):
            # Without the old state, a first message that only changes an attribute would look like an action.
            events = self.state(entity_id, str(old.state), old.attributes, time, seed=True)
        context = new.context or NO_CONTEXT
        return events + self.state(entity_id, str(new.state), new.attributes, time, context, old is None)

    def run(self, entity_id: str, time: float, context: Context) -> list[Event]:
        """The start of an automation's run."""
        entity = self.entity(entity_id)
        if entity.domain != "automation" or entity.kind is None:
            return []
        return [*self._about(entity, time), self._event(entity, TRIGGERED, time, context, False)]

    def call(self, call: Call, time: float, context: Context = NO_CONTEXT) -> list[Event]:
        """A command for each state and level that the call asks of an entity."""
        targets = [e for e in map(self.entity, call.targets) if e.domain == call.domain and e.kind]
        events = self._restore_readings(time) if targets and context.parent_id is None else []
        for entity in targets:
            asked: list[tuple[str, Level | None]] = [(call.state, None)] if call.state else []
            if call.level is not None:
                asked.append((entity.spell(call.level), LEVEL_OF[call.domain]))
            for value, level in asked:
                command = self._event(entity, value, time, context, False, level, command=True)
                announced = self.presses.is_announced(entity.id, time)
                events.append(replace(command, cause="person") if announced else command)
        return events

    def bus_event(
        self, kind: str, data: EventData, time: float, context: Context = NO_CONTEXT
    ) -> list[Event]:
        """Any other event. A press becomes that of a button named after its type, as `event.zha_event`."""
        press = self.presses.find(kind, data, time, context)
        if press is None or press[1].user_id in self.program_users:
            return []
        button = self.entity(f"event.{press[0].lower().replace('.', '_')}")
        return [self._event(button, "pressed", time, press[1], False)] if button.kind else []

    def count(self, events: list[Event]) -> list[Event]:
        """Pass on what a file's row gave, and count the row as skipped if that is nothing."""
        if not events:
            self.skipped["a repeat, or not about people"] += 1
        return events

    def _restore_readings(self, time: float) -> list[Event]:
        """The readings left out just before a call or a relay's change, which may be a reaction to them."""
        events = []
        while self._thinned:
            sensor = self._thinned.popleft()
            if sensor.left_out is not None and time - sensor.heard < _REACTION:
                sensor.state, sensor.left_out = sensor.left_out, None
                in_order = min(max(sensor.heard, self._latest), time)
                events.append(self._event(sensor, sensor.state, in_order, NO_CONTEXT, False))
        return events

    def _describe(self, entity: Entity) -> None:
        registration = self._registry.get(entity.id, _UNREGISTERED)
        entity.kind = None if registration.auxiliary else kind_of(entity.id, entity.attributes)
        if entity.kind and entity.attributes is not None:
            before = entity.about or _UNDESCRIBED
            entity.about = describe(entity.id, entity.attributes, registration, before, self.degrees)

    def _about(self, entity: Entity, time: float) -> list[Event]:
        if entity.about == entity.told:
            return []
        entity.told = about = entity.about
        self._latest = time
        return [
            Event(time, entity.id, "", entity.kind, arrival=self.arrival, route=HOME_ASSISTANT, about=about)
        ]

    def _event(
        self,
        entity: Entity,
        state: str,
        time: float,
        context: Context,
        seed: bool,
        level: Level | None = None,
        command: bool = False,
        details: Details | None = None,
    ) -> Event:
        self._latest = time
        user, parent = text(context.user_id), text(context.parent_id)
        if user in self.program_users:
            # It then looks like any automation's step, which is still a person's if a button started it.
            user, parent = None, parent or user
        return Event(
            time,
            entity.id,
            state,
            entity.kind,
            user=user,
            seed=seed,
            arrival=self.arrival,
            property=level,
            command=command,
            context_id=text(context.id),
            parent_id=parent,
            route=HOME_ASSISTANT,
            details=details,
        )


def _may_have_missed(entity: Entity) -> bool:
    return entity.kind == "control" or (entity.domain == "automation" and entity.stamp is None)
