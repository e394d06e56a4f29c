"""Who a request comes from, and what they may do. Handlers learn both from `Access` alone."""

from collections.abc import Sequence
from hashlib import blake2s
from pathlib import Path
from typing import Protocol

import msgspec
from aiohttp import web

from edgerec.daemon.web.home_assistant_link import HomeAssistantLink
from edgerec.daemon.web.keys import KeyRole, KeyStore
from edgerec.daemon.web.minute_counts import MinuteCounts
from edgerec.daemon.web.refusal import Refusal

WRONG_KEYS_A_MINUTE = 30  # from one address


class Identity(msgspec.Struct, frozen=True):
    """Somebody who is signed in."""

    id: str  # the same for each request of one key or one user
    name: str
    role: KeyRole
    person: str | None = None  # as events name their `user`
    user: str | None = None  # the Home Assistant user whose rights apply
    area: str | None = None  # the room that they are pinned to


class Gate(Protocol):
    """One way of signing in."""

    async def identify(self, request: web.Request) -> Identity | None:
        """None leaves the request to the next gate, and `Refusal` ends it.

        An open stream asks again before each message, so this must be quick.
        """


class KeyGate:
    """Signs in with a key: a program's in the Authorization header, or a browser's in a cookie."""

    def __init__(self, state_dir: Path) -> None:
        self.keys, self._guesses = KeyStore(state_dir), MinuteCounts()
        # Browsers share cookies between ports, so two daemons on one machine need two names.
        self.cookie = "edgerec-" + blake2s(bytes(state_dir.resolve()), digest_size=4).hexdigest()

    async def identify(self, request: web.Request) -> Identity | None:
        secret = bearer_key(request) or request.cookies.get(self.cookie)
        if not secret:
            return None
        if (key := self.keys.find_key(secret)) is None:
            self.note_wrong_key(request)
            return None
        grant = key.grant
        person = (grant.user or grant.name) if grant.role in ("owner", "resident") else None
        return Identity(key.id, grant.name, grant.role, person, grant.user, grant.area)

    def note_wrong_key(self, request: web.Request) -> None:
        """Counts them by address. A right key always works, so nobody can lock the family out."""
        if self._guesses.add(request.remote) > WRONG_KEYS_A_MINUTE:
            raise Refusal(429, "guessing", "Too many wrong keys. Wait a minute.")


class Access:
    """Asks each gate in turn who a request comes from, and Home Assistant what its users may do."""

    def __init__(self, gates: Sequence[Gate], home_assistant: HomeAssistantLink | None) -> None:
        self._gates, self._home_assistant = gates, home_assistant

    async def identify(self, request: web.Request) -> Identity | None:
        for gate in self._gates:
            if identity := await gate.identify(request):
                users = self._home_assistant.known_users() if self._home_assistant and identity.user else None
                if users and (user := users.get(identity.user or "")) and not user.is_active:
                    raise Refusal(403, "inactive", "Your user is deactivated in Home Assistant.")
                return identity
        return None

    def acting_for(self, identity: Identity, person: str | None) -> Identity:
        """The identity of a request that names a `person`. Only a service may name another than its own."""
        if not person or person == identity.person:
            return identity
        if identity.role != "service":
            raise Refusal(403, "forbidden", "Only a service key may name a person.")
        return msgspec.structs.replace(identity, person=person)

    def is_owner(self, identity: Identity) -> bool:
        """An owner, or a service that acts for one of Home Assistant's administrators."""
        if identity.role != "service" or not (identity.person and self._home_assistant):
            return identity.role == "owner"
        user = (self._home_assistant.known_users() or {}).get(identity.person)
        return user is not None and user.is_admin

    def is_read_only(self, identity: Identity) -> bool:
        """By what Home Assistant said last. `check_operating` has the last word."""
        users = self._home_assistant.known_users() if self._home_assistant and identity.user else None
        return users is not None and not ((user := users.get(identity.user or "")) and user.may_operate)

    async def check_operating(self, identity: Identity, devices: Sequence[str]) -> None:
        """Raises `Refusal` unless they may operate all of these devices.

        Home Assistant tells only a user's groups, and those that it ships hold for every entity alike.
        """
        named = identity.user or (identity.person if identity.role == "service" else None)
        if not (devices and named and self._home_assistant):
            return
        users = await self._home_assistant.current_users()
        user = users.get(named) if users else None
        if user is None and identity.user is None:
            return  # a service may also name people whom Home Assistant does not know
        if users is None:
            raise Refusal(
                403,
                "rights_unknown",
                "edgerec cannot check your rights in Home Assistant. That needs an administrator's token.",
            )
        if user is None or not user.may_operate:
            raise Refusal(403, "read_only_user", "Your Home Assistant user may not operate devices.")

    async def check_administering(self, identity: Identity) -> None:
        """An owner who is tied to a user must not change more in Home Assistant than that user could."""
        if identity.user and self._home_assistant:
            user = (await self._home_assistant.current_users() or {}).get(identity.user)
            if user is None or not user.is_admin:
                raise Refusal(403, "forbidden", "Your Home Assistant user is no administrator.")


def bearer_key(request: web.Request) -> str | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return (secret.strip() or None) if scheme.lower() == "bearer" else None
