"""The switch that pauses learning, and one for reminders on each phone."""

from typing import Any

from homeassistant.components.switch import SwitchEntity
from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntry, ConfigEntryChange
from homeassistant.const import EntityCategory, Platform
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import ServiceValidationError
from homeassistant.helpers import entity_registry
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from .const import DOMAIN
from .entity import EdgerecEntity, StatusEntity
from .hub import EdgerecEntry
from .phones import MOBILE_APP, Phone, find_phones

PARALLEL_UPDATES = 1
_REMINDERS = "reminders"


async def async_setup_entry(
    hass: HomeAssistant, entry: EdgerecEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    async_add_entities([PauseSwitch(entry, "pause")])
    switches: dict[str, ReminderSwitch] = {}
    registry = entity_registry.async_get(hass)

    @callback
    def match_phones() -> None:
        phones = find_phones(hass)
        new = {key: ReminderSwitch(entry, phone) for key, phone in phones.items() if key not in switches}
        for key in switches.keys() - phones.keys():
            del switches[key]
        for key, switch in switches.items():
            switch.async_show(phones[key])
        switches.update(new)
        async_add_entities(new.values())
        wanted = {switch.unique_id for switch in switches.values()}
        for known in entity_registry.async_entries_for_config_entry(registry, entry.entry_id):
            is_phones = known.domain == Platform.SWITCH and known.translation_key == _REMINDERS
            if is_phones and known.unique_id not in wanted:
                registry.async_remove(known.entity_id)

    @callback
    def entry_changed(_change: ConfigEntryChange, changed: ConfigEntry) -> None:
        if changed.domain == MOBILE_APP:
            match_phones()
            entry.runtime_data.reminders.async_follow_people()

    match_phones()
    entry.async_on_unload(async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, entry_changed))


class PauseSwitch(StatusEntity, SwitchEntity):
    """While it is on, edgerec learns no habits and sends no reminders, as for guests."""

    _attr_entity_category = EntityCategory.CONFIG

    @property
    def is_on(self) -> bool | None:
        return self.coordinator.data.get("paused")

    async def async_turn_on(self, **_: Any) -> None:
        await self._pause(True)

    async def async_turn_off(self, **_: Any) -> None:
        await self._pause(False)

    async def _pause(self, paused: bool) -> None:
        answer = await self.coordinator.client.post("pause", {"paused": paused})
        self.coordinator.async_set_updated_data(self.coordinator.data | answer)


class ReminderSwitch(EdgerecEntity, SwitchEntity):
    """Only the phone's own user can turn it on. Administrators and automations can also turn it off."""

    _attr_entity_category = EntityCategory.CONFIG
    _attr_should_poll = False
    _attr_translation_key = _REMINDERS

    def __init__(self, entry: EdgerecEntry, phone: Phone) -> None:
        super().__init__(entry, f"{_REMINDERS}-{phone.id}")
        self._reminders, self._phone = entry.runtime_data.reminders, phone
        self._attr_translation_placeholders = {"phone": phone.name}

    @callback
    def async_show(self, phone: Phone) -> None:
        """A phone may be registered again, with another name or for another user."""
        changed, self._phone = phone != self._phone, phone
        if changed and self.hass:
            self.async_write_ha_state()

    @property
    def suggested_object_id(self) -> str:
        return f"Reminders {self._phone.name}"

    @property
    def is_on(self) -> bool:
        return self._reminders.is_on(self._phone)

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        """The card finds its viewer's phones by these."""
        return {"phone": self._phone.name, "user_id": self._phone.user_id}

    async def async_turn_on(self, **_: Any) -> None:
        await self._turn(True, self._caller == self._phone.user_id)

    async def async_turn_off(self, **_: Any) -> None:
        user = await self.hass.auth.async_get_user(self._caller) if self._caller else None
        await self._turn(False, user is None or user.is_admin or user.id == self._phone.user_id)

    @property
    def _caller(self) -> str | None:
        return self._context.user_id if self._context else None

    async def _turn(self, on: bool, allowed: bool) -> None:
        if not allowed:
            raise ServiceValidationError(translation_domain=DOMAIN, translation_key="not_your_phone")
        await self._reminders.async_turn(self._phone, on)
        self.async_write_ha_state()
