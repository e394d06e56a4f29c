"""Keys and invitations. Each is one small file in the state folder, named by the hash of its secret.

Making, using up and revoking are then single file operations, so `edgerec invite` and the daemon need no
lock. Nothing here is in the journal, so no export of the history holds it.
"""

import os
import re
import secrets
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from edgerec.errors import ArgumentError
from edgerec.files import replacing
from edgerec.home.clock import DAY

# owner: everything. resident: their own list. tablet: the Now page, as nobody. service: any person's list.
KeyRole = Literal["owner", "resident", "tablet", "service"]

INVITATION_DAYS = 7
MAX_KEYS = 500
MAX_NAME = 100
_SECRET_BYTES = 32
_USE_NOTED_EVERY = 3600.0  # seconds; more often would only wear the disk
_ID = re.compile(r"[0-9a-f]{64}")


class Grant(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a key or an invitation stands for."""

    name: str
    role: KeyRole = "resident"
    user: str | None = None  # a Home Assistant user, whose habits and rights then apply
    area: str | None = None  # the room that a tablet is pinned to


class StoredKey(msgspec.Struct, frozen=True):
    """A key or an invitation, without its secret."""

    id: str  # the hash of the secret
    grant: Grant
    created: float
    expires: float | None = None  # only an invitation does
    used: float = 0.0  # to within an hour; it is kept as the file's time

    @property
    def is_invitation(self) -> bool:
        return self.expires is not None


class KeyStore:
    """The keys of one state folder. Several processes may use it at once."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "keys"
        self._read_before: dict[str, StoredKey] = {}

    def create_key(self, grant: Grant) -> str:
        """Returns the secret, which cannot be had again."""
        return self._create(grant, None)

    def invite(self, grant: Grant) -> str:
        """Returns a secret that can be exchanged for a key, once."""
        return self._create(grant, time.time() + INVITATION_DAYS * DAY)

    def find_key(self, secret: str) -> StoredKey | None:
        key = self._read(_id_of(secret))
        if key is None or key.is_invitation:
            return None
        if time.time() - key.used > _USE_NOTED_EVERY:
            self._read_before[key.id] = msgspec.structs.replace(key, used=time.time())
            with suppress(OSError):
                os.utime(self._folder / key.id)
        return key

    def find_invitation(self, secret: str) -> StoredKey | None:
        found = self._read(_id_of(secret))
        return found if found and found.expires is not None and time.time() < found.expires else None

    def redeem(self, invitation: StoredKey) -> str | None:
        """Exchange an invitation for a key's secret. None if somebody else was quicker."""
        secret = self.create_key(invitation.grant)  # first, so that a full disk does not use it up
        if self.revoke(invitation.id):
            return secret
        self.revoke(_id_of(secret))
        return None

    def revoke(self, key_id: str) -> bool:
        """Whether there was such a key or invitation."""
        if not _ID.fullmatch(key_id):
            return False
        try:
            (self._folder / key_id).unlink()
        except FileNotFoundError:
            return False
        return True

    def all(self) -> list[StoredKey]:
        """Keys and open invitations, the oldest first. Expired invitations are deleted on the way."""
        found = []
        for path in self._folder.glob("*"):
            if _ID.fullmatch(path.name) and (key := self._read(path.name)):
                if key.expires is not None and key.expires < time.time():
                    self.revoke(key.id)
                else:
                    found.append(key)
        return sorted(found, key=lambda key: key.created)

    def _create(self, grant: Grant, expires: float | None) -> str:
        _check(grant)
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if len(self.all()) >= MAX_KEYS:
            raise ArgumentError(f"there are {MAX_KEYS} keys and invitations already; revoke some")
        secret = secrets.token_hex(_SECRET_BYTES)
        path = self._folder / _id_of(secret)
        with replacing(path, mode=0o600) as stream:
            stream.write(msgspec.json.encode(StoredKey(path.name, grant, time.time(), expires)))
        _hand_over(self._folder.parent, self._folder, path)
        return secret

    def _read(self, key_id: str) -> StoredKey | None:
        """A file never changes, so it is parsed once. That it still exists is checked each time."""
        path = f"{self._folder}/{key_id}"
        try:
            used = os.stat(path).st_mtime  # noqa: PTH116
            if key_id not in self._read_before:
                key = msgspec.json.decode(Path(path).read_bytes(), type=StoredKey)
                self._read_before[key_id] = msgspec.structs.replace(key, id=key_id, used=used)
        except (OSError, msgspec.DecodeError):
            self._read_before.pop(key_id, None)
        return self._read_before.get(key_id)


def _id_of(secret: str) -> str:
    """A secret has 256 random bits, so a fast hash is enough."""
    return sha256(secret.encode("utf-8", "replace")).hexdigest()


def _check(grant: Grant) -> None:
    for what, text in (("name", grant.name), ("user", grant.user), ("area", grant.area)):
        if text is not None and not (text.strip() and len(text) <= MAX_NAME and text.isprintable()):
            raise ArgumentError(f"the {what} must be one line of 1 to {MAX_NAME} characters")
    if grant.area and grant.role != "tablet":
        raise ArgumentError("only a tablet is pinned to an area")
    if grant.user and grant.role in ("tablet", "service"):
        raise ArgumentError(f"a {grant.role} stands for no person, so it cannot be tied to a user")


def _hand_over(state_dir: Path, *paths: Path) -> None:
    """After `sudo edgerec invite`, the daemon's own user must still be able to read and revoke the key."""
    if hasattr(os, "geteuid") and os.geteuid() == 0 and (owner := state_dir.stat()).st_uid != 0:
        for path in paths:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
