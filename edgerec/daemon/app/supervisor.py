"""The few calls to the Supervisor's API that any app may make without further rights."""

import http.client
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import msgspec

from edgerec.errors import EdgerecError

_ANSWER_SECONDS = 20.0


class SupervisorError(EdgerecError):
    """The Supervisor could not be reached, or refused a call."""


class _Answer(msgspec.Struct):
    data: dict[str, Any] | None = None


@dataclass(frozen=True)
class SupervisorApi:
    """`host` may have a port. No proxy is used and no redirect followed, so the token goes nowhere else."""

    host: str
    token: str = field(repr=False)

    def call(self, path: str, body: object = None) -> dict[str, Any]:
        """GET, or with `body` POST. Returns the answer's data, or raises `SupervisorError`."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        method, content = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        try:
            with closing(http.client.HTTPConnection(self.host, timeout=_ANSWER_SECONDS)) as connection:
                connection.request(method, path, content, headers)
                response = connection.getresponse()
                if response.status != 200:
                    raise SupervisorError(f"the Supervisor answered {path} with status {response.status}")
                return msgspec.json.decode(response.read(), type=_Answer).data or {}
        except (OSError, http.client.HTTPException, msgspec.DecodeError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise SupervisorError(f"the Supervisor did not answer {path}: {cause}") from None
