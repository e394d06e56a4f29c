"""All that a daemon is told when it starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from edgerec.daemon.mqtt.messages import Topics
from firmware_bridge.broker import Broker

if TYPE_CHECKING:
    from edgerec.daemon.web.keys import Grant


@dataclass(frozen=True)
class HomeAssistantLogin:
    """Where Home Assistant is, and how to sign in."""

    url: str
    token: str = field(repr=False)
    ca_file: Path | None = None


@dataclass(frozen=True)
class WebSetup:
    """Where the page and the API are served."""

    host: str
    port: int
    url: str | None = None  # what browsers use, if a proxy stands in between
    certificate: Path | None = None
    private_key: Path | None = None
    # Shows the owner's first sign-in link to whoever started the daemon. A service has nobody to show it to.
    show_link: Callable[[str], None] | None = None
    first_owner: "Grant | None" = None  # whom that link stands for, if not for a new person
    ingress_address: str | None = None  # of the Supervisor's proxy, when running as an app


@dataclass(frozen=True)
class Setup:
    """The options of `edgerec serve`. It needs a broker, Home Assistant, or both."""

    broker: Broker | None
    state_dir: Path
    model: Path | None = None
    top_k: int = 5
    timezone: str | None = None
    clock: Literal["wall", "events"] = "wall"
    topics: Topics = field(default_factory=Topics)
    bases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    mapping: Path | None = None
    home_assistant: HomeAssistantLogin | None = None
    bot_users: Sequence[str] = ()
    allow: Sequence[str] = ()
    never: Sequence[str] = ()
    persons: Sequence[str] = ()  # whose lists are published beside the household's
    areas: Sequence[str] = ()
    discovery: str | None = "homeassistant"  # its prefix
    keep_days: int | None = None
    client_id: str | None = None
    keep_session: bool = True
    web: WebSetup | None = None
