"""Marks what is done by the users that the owner has named as programs, with `--bot-user`."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from firmware_bridge.event import Event


def mark_bots(events: Iterable[Event], bot_users: Collection[str]) -> Iterator[Event]:
    """The events, with `automation` as the cause of those by one of these user ids."""
    bots = {user.strip().lower() for user in bot_users}
    if not bots:
        return iter(events)
    return (replace(e, cause="automation") if e.user and e.user.lower() in bots else e for e in events)
