"""Signs in Home Assistant's users when edgerec runs as an app, behind the Supervisor's ingress proxy."""

from aiohttp import web

from edgerec.daemon.web.access import Identity
from edgerec.daemon.web.home_assistant_link import HomeAssistantLink
from edgerec.daemon.web.keys import KeyRole
from edgerec.daemon.web.refusal import Refusal

_USER_HEADER = "X-Remote-User-Id"
_SEEN = web.RequestKey("seen by the ingress gate", bool)


class IngressGate:
    """Believes the user header of requests from `proxy_address`, and of no others.

    The header gives only an id. The user's name and rights come from Home Assistant's list of users.
    """

    def __init__(self, proxy_address: str, home_assistant: HomeAssistantLink) -> None:
        self._proxy_address, self._home_assistant = proxy_address, home_assistant

    async def identify(self, request: web.Request) -> Identity | None:
        if request.remote != self._proxy_address:
            return None
        named = request.headers.getall(_USER_HEADER, [])
        if len(named) != 1:
            raise Refusal(403, "unknown_user", "Home Assistant did not say who you are. Reload the page.")
        # A new request needs the present rights. An open stream makes do with those of the last minute.
        link = self._home_assistant
        users = link.known_users() if request.get(_SEEN) else await link.current_users()
        request[_SEEN] = True
        if users is None:
            raise Refusal(503, "not_ready", "edgerec has not reached Home Assistant yet. Try again shortly.")
        user = users.get(named[0])
        if user is None or user.system_generated:
            raise Refusal(403, "unknown_user", "Home Assistant does not know your user.")
        role: KeyRole = "owner" if user.is_admin else "resident"
        return Identity(f"user-{user.id}", user.name or "resident", role, person=user.id, user=user.id)
