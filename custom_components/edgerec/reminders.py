"""Sends each person's reminders to the phones on which they have turned them on, and obeys the buttons."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import time
from functools import partial
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.storage import Store
from homeassistant.util import dt

from .client import DaemonClient, DaemonError, Document, Viewer
from .const import CONF_DAILY_LIMIT, CONF_QUIET_FROM, CONF_QUIET_UNTIL, DEFAULT_OPTIONS, DOMAIN
from .feeds import Feeds
from .ledger import Ledger, Limits, Notification
from .phones import Phone, async_notify, find_phones
from .presses import Presser, may_operate

_BUTTON = "EDGEREC_"  # before the token, in the name of a button's action
_OVER = "unknown_entry"  # the daemon's refusal of a reminder that no longer stands


def reminder_store(hass: HomeAssistant, entry: ConfigEntry) -> Store[Document]:
    return Store(hass, 1, f"{DOMAIN}.reminders.{entry.entry_id}", private=True)


class PhoneReminders:
    """Follows a person's list only while one of their phones is turned on."""

    def __init__(
        self, hass: HomeAssistant, entry: ConfigEntry, client: DaemonClient, feeds: Feeds, presser: Presser
    ) -> None:
        self._hass, self._entry = hass, entry
        self._client, self._feeds, self._presser = client, feeds, presser
        self._store, self._stored = reminder_store(hass, entry), {}
        self._turned_on: dict[str, str] = {}  # by phone, the user who did it
        self._ledgers: dict[str, Ledger] = {}  # by user
        self._followed: dict[str, Callable[[], None]] = {}  # by user, what stops it
        self._unread: dict[str, Sequence[Document]] = {}  # by user, the reminders of their latest list
        self._turn = asyncio.Lock()  # so that a notification is never cleared before it is sent

    async def async_start(self) -> None:
        self._stored = await self._store.async_load() or {"phones": {}, "people": {}}
        self._turned_on = dict(self._stored["phones"])
        self._ledgers = {user: Ledger.from_stored(one) for user, one in self._stored["people"].items()}
        listening = self._hass.bus.async_listen("mobile_app_notification_action", self._button_pressed)
        self._entry.async_on_unload(listening)
        self.async_follow_people()

    def is_on(self, phone: Phone) -> bool:
        """A phone that has passed to another user is off again."""
        return self._turned_on.get(phone.id) == phone.user_id

    def counts(self) -> dict[str, int]:
        standing = sum(len(ledger.standing) for ledger in self._ledgers.values())
        return {"phones": len(self._turned_on), "people": len(self._followed), "standing": standing}

    async def async_turn(self, phone: Phone, on: bool) -> None:
        async with self._turn:
            if on:
                self._turned_on[phone.id] = phone.user_id
            elif self._turned_on.pop(phone.id, None) and (ledger := self._ledgers.get(phone.user_id)):
                for notification in ledger.standing.values():
                    await self._clear([phone], notification)
                if not self._phones_of(phone.user_id):
                    ledger.standing.clear()
            await self._save()
        self.async_follow_people()

    @callback
    def async_follow_people(self) -> None:
        """Call it whenever the phones have changed."""
        wanted = {phone.user_id for phone in find_phones(self._hass).values() if self.is_on(phone)}
        for user_id in self._followed.keys() - wanted:
            self._followed.pop(user_id)()
        for user_id in wanted - self._followed.keys():
            self._followed[user_id] = self._feeds.async_listen(Viewer(user_id), partial(self._hear, user_id))

    def _phones_of(self, user_id: str) -> list[Phone]:
        return [one for one in find_phones(self._hass).values() if one.user_id == user_id and self.is_on(one)]

    @callback
    def _hear(self, user_id: str, message: Document) -> None:
        if "list" in message:
            is_waiting, self._unread[user_id] = user_id in self._unread, message["list"]["reminders"]
            if not is_waiting:
                self._entry.async_create_task(self._hass, self._update(user_id))

    async def _update(self, user_id: str) -> None:
        async with self._turn:
            reminders, phones = self._unread.pop(user_id), self._phones_of(user_id)
            user, now = await self._hass.auth.async_get_user(user_id), dt.now()
            if not (phones and user and user.is_active):
                reminders = []
            ledger = self._ledgers.setdefault(user_id, Ledger())
            ended = ledger.end((one["id"] for one in reminders), now, self._state_of)
            begun = ledger.begin(reminders, now, self._limits(), bool(user and may_operate(user)))
            await self._save()  # first, so that a crash loses a notification sooner than it repeats one
            for notification in ended:
                await self._clear(phones, notification)
            for notification in begun:
                if not await self._show(phones, notification, notification.reason):
                    ledger.take_back(notification, now)
            await self._save()

    async def _button_pressed(self, event: Event) -> None:
        """The event has its phone's user, so a person can use only the buttons that were sent to them."""
        action, user_id = event.data.get("action"), event.context.user_id
        if not (isinstance(action, str) and action.startswith(_BUTTON) and user_id in self._ledgers):
            return
        notification = self._ledgers[user_id].use_button(action.removeprefix(_BUTTON))
        if notification is None or (user := await self._hass.auth.async_get_user(user_id)) is None:
            return
        await self._save()
        try:
            body = {"id": notification.id, "shown": notification.shown}
            press = await self._presser.async_perform("press", body, user, event.context)
            press = await self._client.get(f"presses/{press['press']}", Viewer(user_id))
            failure = press.get("error")
        except HomeAssistantError as error:
            is_over = isinstance(error, DaemonError) and error.code in (_OVER, "changed")
            failure = None if is_over else str(error)
        # Whoever has pressed "Lock" must hear if the door is still open. Otherwise the next list clears it.
        async with self._turn:
            if failure and notification.id in self._ledgers[user_id].standing:
                await self._show(self._phones_of(user_id), notification, f"Not done. {failure}")

    async def _show(self, phones: Sequence[Phone], notification: Notification, text: str) -> bool:
        """Whether it reached any of them. It replaces what is there for the same reminder."""
        data: dict[str, Any] = {"tag": _tag(notification), "channel": "edgerec reminders"}
        title = _plain(notification.label)
        if notification.token:
            data["actions"] = [{"action": _BUTTON + notification.token, "title": title}]
        return any(
            [await async_notify(self._hass, one, _plain(text), title=title, data=data) for one in phones]
        )

    async def _clear(self, phones: Sequence[Phone], notification: Notification) -> None:
        for phone in phones:
            await async_notify(self._hass, phone, "clear_notification", data={"tag": _tag(notification)})

    def _state_of(self, device: str) -> str | None:
        return state.state if (state := self._hass.states.get(device)) else None

    def _limits(self) -> Limits:
        options = DEFAULT_OPTIONS | dict(self._entry.options)
        quiet = (time.fromisoformat(options[key]) for key in (CONF_QUIET_FROM, CONF_QUIET_UNTIL))
        return Limits(int(options[CONF_DAILY_LIMIT]), *quiet)

    async def _save(self) -> None:
        """Lists come with every change in the home, so this writes only when something differs."""
        people = {user: ledger.to_stored() for user, ledger in self._ledgers.items()}
        if (present := {"phones": dict(self._turned_on), "people": people}) != self._stored:
            self._stored = present
            await self._store.async_save(present)


def _tag(notification: Notification) -> str:
    return f"{DOMAIN}-{notification.id}"


def _plain(text: str) -> str:
    """Android reads a notification as HTML, and a device's name can hold anything."""
    return text.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")
