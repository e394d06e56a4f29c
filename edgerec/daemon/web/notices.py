"""What a resident should know above the tiles."""

from edgerec.daemon.web.access import Identity
from edgerec.daemon.web.boards import Board
from edgerec.daemon.web.parts import Parts

_TEXTS = {
    "paused": "Learning is paused, as for guests. The tiles still work.",
    "learning": "edgerec is still learning. Use the home as usual, and the tiles will get better each day.",
    "read_only_user": "Your Home Assistant user may not operate devices, so the tiles only show.",
    "read_only_token": (
        "edgerec’s Home Assistant token is read-only, so it cannot operate Home Assistant’s devices. "
        "An owner can give it the token of a user who may."
    ),
    "trouble": "edgerec has trouble, so the tiles may be out of date. An owner can see why under Status.",
}


def notices(parts: Parts, board: Board, identity: Identity) -> list[dict[str, str]]:
    statistics, link = parts.bridge.statistics, parts.home_assistant
    holding = {
        "paused": board["paused"],
        "learning": board["learning"] and not board["paused"],
        "read_only_user": parts.access.is_read_only(identity),
        "read_only_token": link and link.read_only and identity.role != "service",
        "trouble": statistics and statistics.trouble,
    }
    return [{"code": code, "text": _TEXTS[code]} for code, holds in holding.items() if holds]
