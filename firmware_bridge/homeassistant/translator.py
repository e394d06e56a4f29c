"""States, calls and automation runs become events. All sources come here, so all name things alike."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from firmware_bridge.domains import LEVEL_OF
from firmware_bridge.event import ABSENT, HOME_ASSISTANT, TRIGGERED, Details, Event, Level
from firmware_bridge.homeassistant.calls import Call
from firmware_bridge.homeassistant.details import WITH_DETAILS, details_in_state
from firmware_bridge.homeassistant.entities import Registration, describe, kind_of, text
from firmware_bridge.homeassistant.entity import Entity
from firmware_bridge.homeassistant.records import NO_CONTEXT, Attributes, Context, EventData
from firmware_bridge.readings import Readings

MAX_ENTITIES = 50_000

_REMOTE = ("sensor", "button")
_UNREGISTERED = Registration()
_LEFT_OUT = Entity("", None)


class Translator:
    def __init__(self, skipped: Counter[str]) -> None:
        self.skipped = skipped
        self.arrival: float | None = None  # a live source sets it for each message
        self._entities: dict[str, Entity] = {}
        self._registry: Mapping[str, Registration] = {}
        self._readings = Readings()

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
        """Of the entities whose description has changed since it was passed on."""
        return [event for e in self._entities.values() if e.told and e.kind for event in self._about(e, time)]

    def members(self, entity_id: str, members: tuple[str, ...], time: float) -> list[Event]:
        """For a source that does not list a group's members, but shows them."""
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
        """`call` is the one that this state answers. It supplies a level and details that the source lacks.

        Attributes that are `partial` do not describe the entity: a garage door would become a plain cover.
        """
        absent = raw in ABSENT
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
        if state is None and entity.kind != "control":
            return []
        if seed and (entity.domain in ("automation", "event") or (entity.domain, entity.kind) == _REMOTE):
            return []  # a run or a gesture is no state to be found in
        events = self._about(entity, time)
        if entity.domain not in LEVEL_OF or absent:
            if state is not None:
                events.append(self._event(entity, state, time, context, seed))
            return events

        details = call.details if call else None
        if attributes is not None and entity.domain in WITH_DETAILS:
            details = details_in_state(entity.domain, entity.state, attributes) or details
        if entity.state and (state is not None or (details and details != entity.details)):
            events.append(self._event(entity, entity.state, time, context, seed, details=details))
        set_range = details if entity.domain == "climate" else None
        level = entity.moved_set_point(set_range) if set_range else attributes and entity.level_in(attributes)
        if attributes is not None or state is not None:
            entity.details = details
        if isinstance(level, float) and ((spelled := entity.spell(level)) != entity.level or set_range):
            seed = seed or was_absent or (entity.level is None and state is None)
        elif level is None and call is not None and call.level is not None:
            spelled = entity.spell(call.level)
        else:
            return events
        entity.level = spelled
        events.append(
            self._event(entity, spelled, time, context, seed, LEVEL_OF[entity.domain], details=set_range)
        )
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
        entity = self.entity(entity_id)
        if entity.domain != "automation" or entity.kind is None:
            return []
        return [*self._about(entity, time), self._event(entity, TRIGGERED, time, context, False)]

    def call(self, call: Call, time: float, context: Context = NO_CONTEXT) -> list[Event]:
        events = []
        for entity in map(self.entity, call.targets):
            if entity.domain == call.domain and entity.kind:
                if call.state:
                    events.append(self._event(entity, call.state, time, context, False, None, True))
                if call.level is not None:
                    spelled, level = entity.spell(call.level), LEVEL_OF[call.domain]
                    events.append(self._event(entity, spelled, time, context, False, level, True))
        return events

    def count(self, events: list[Event]) -> list[Event]:
        """Pass on what a file's row gave, and count the row if that is nothing."""
        if not events:
            self.skipped["a repeat, or not about people"] += 1
        return events

    def _describe(self, entity: Entity) -> None:
        registration = self._registry.get(entity.id, _UNREGISTERED)
        entity.kind = None if registration.auxiliary else kind_of(entity.id, entity.attributes)
        if entity.kind and entity.attributes is not None:
            about = describe(entity.id, entity.attributes, registration)
            kept = entity.about and not about.members and entity.about.members
            entity.about = replace(about, members=kept) if kept else about

    def _about(self, entity: Entity, time: float) -> list[Event]:
        if entity.about == entity.told:
            return []
        entity.told = about = entity.about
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
        return Event(
            time,
            entity.id,
            state,
            entity.kind,
            user=text(context.user_id),
            seed=seed,
            arrival=self.arrival,
            property=level,
            command=command,
            context_id=text(context.id),
            parent_id=text(context.parent_id),
            route=HOME_ASSISTANT,
            details=details,
        )


def _may_have_missed(entity: Entity) -> bool:
    return entity.kind == "control" or (entity.domain == "automation" and entity.stamp is None)
